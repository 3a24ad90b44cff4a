#include "client/demo/unposed_map.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "client/cli/terminal.h"
#include "client/recording/replay.h"
#include "common/pose_alignment.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// Each true pose, and the solved one.
absl::StatusOr<std::vector<PoseInTwoFrames>> PairWithTruth(const MapClient& maps,
                                                           const std::string& map,
                                                           const Recording& survey) {
  std::map<std::string, Rigid3> truths;
  for (const RecordedFrame& frame : survey.frames) {
    if (IsPosed(frame)) truths[survey.Source(frame)] = *frame.map_from_camera;
  }
  std::vector<PoseInTwoFrames> pairs;
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, maps.ListViews(map));
  for (const v1::View& view : views) {
    if (!view.has_map_from_camera() || !truths.contains(view.source())) continue;
    ASSIGN_OR_RETURN(const Rigid3 solved, FromWire(view.map_from_camera()));
    pairs.push_back({truths.at(view.source()), solved});
  }
  return pairs;
}

double RootMeanSquareErrorM(std::span<const PoseInTwoFrames> pairs) {
  const Rigid3 truth_from_map = AlignFrames(pairs);
  double sum = 0;
  for (const auto& [truth, solved] : pairs) {
    sum += std::pow(cv::norm(truth_from_map * solved.translation - truth.translation), 2);
  }
  return std::sqrt(sum / static_cast<double>(pairs.size()));
}

}  // namespace

bool CanBeMappedWithoutPoses(const Recording& survey) {
  return survey.SentCalibration() && std::ranges::any_of(survey.frames, IsPosed) &&
         (std::ranges::any_of(survey.frames, HasRange) ||
          std::ranges::any_of(survey.frames, HasOdometry));
}

absl::StatusOr<std::string> MapWithoutPoses(const MapClient& maps, const std::string& map,
                                            const Recording& survey) {
  const bool has_range = std::ranges::any_of(survey.frames, HasRange);
  Recording unposed = survey;
  for (RecordedFrame& frame : unposed.frames) {
    frame.map_from_camera.reset();
    if (has_range) frame.odom_from_camera.reset();
  }
  RETURN_IF_ERROR(maps.CreateMap(map).status());
  ProgressBar bar;
  RETURN_IF_ERROR(Upload(maps, map, unposed, [&](std::size_t done) {
                    bar.Update("Adding views", done, unposed.frames.size());
                  }).status());
  v1::TrainRequest request;
  request.set_map(map);
  ASSIGN_OR_RETURN(const auto report, maps.Train(request, [&](const v1::TrainingProgress& step) {
    bar.Update(step.stage(), step.done(), step.total());
  }));
  bar.Clear();

  std::string text = fmt::format(
      "Mapped {} again with no poses, from its {} alone, in {:.1f} s:\n\n", Printable(survey.name),
      has_range ? "pictures and range" : "pictures and odometry", report.seconds());
  ASSIGN_OR_RETURN(const auto pairs, PairWithTruth(maps, map, survey));
  for (const v1::PassGeometry& pass : report.geometry().passes()) {
    text += fmt::format("  Solved     {} of {}, with {} closed\n", pass.views_solved(),
                        Count(pass.views(), "view"), Count(pass.loops_closed(), "loop"));
    if (!pass.finding().empty())
      text += fmt::format("  Note       {}\n", Printable(pass.finding()));
  }
  if (pairs.empty()) return text;
  return text +
         fmt::format(
             "  Error      {:.1f} cm from the true poses (root mean square, after a rigid fit)\n",
             100 * RootMeanSquareErrorM(pairs));
}

}  // namespace wayfix::client
