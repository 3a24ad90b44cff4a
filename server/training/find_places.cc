#include "server/training/find_places.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "server/features/dense/working_image.h"
#include "server/training/junctions.h"
#include "server/training/picture_revisits.h"
#include "server/training/pose_revisits.h"
#include "server/training/route_cutting.h"
#include "server/training/survey_encoder.h"
#include "server/training/visits.h"

namespace wayfix {
namespace {

constexpr int kLeastPatches = 20;
// A view repeats the last if their codes are this similar, and any poses are this close.
constexpr float kRepeatSimilarity = 0.55F;
constexpr double kRepeatM = 0.3;

// What is kept in memory of a view's pictures while places are found.
struct ViewSummary {
  FrameCode code;
  ColourSignature colours;
  bool is_blank = false;
  std::optional<ObstacleScan> obstacles;
};

absl::StatusOr<ViewSummary> Summarize(const TrainingRun& run, const ViewEncoder& encoder,
                                      const View& view) {
  const Grid* grid = run.input().topology.grid.get();
  const bool needs_scan = !view.place && view.map_from_camera;
  ASSIGN_OR_RETURN(const Frame frame, run.Decode(view, {.range = needs_scan && grid == nullptr,
                                                        .min_pixels = kWorkingPixels}));
  const Encoding encoding = encoder.Encode(frame);
  ViewSummary summary{encoding.code, ColourSignature(frame),
                      encoding.patches.size() < kLeastPatches};
  if (needs_scan && grid != nullptr) {
    summary.obstacles = ScanGrid(*grid, view.map_from_camera->translation);
  } else if (needs_scan && !frame.depth_m.empty() && frame.pinhole) {
    summary.obstacles = ScanDepth(frame, *view.map_from_camera);
  }
  return summary;
}

struct Route {
  // Returns false, and appends nothing, for a view without a place that is blank or a repeat.
  bool Append(const View& view, ViewSummary summary) {
    const View* last = steps.empty() ? nullptr : steps.back().view;
    const bool repeats = last != nullptr && last->pass == view.pass &&
                         summary.code.Similarity(codes.back().signs) > kRepeatSimilarity &&
                         DistanceBetween(view, *last).value_or(0) < kRepeatM;
    if (!view.place && (summary.is_blank || repeats)) return false;
    steps.push_back({.view = &view, .colours = std::move(summary.colours)});
    codes.push_back(summary.code);
    obstacles.push_back(std::move(summary.obstacles));
    return true;
  }

  // Pass by pass, along the steps that have a pose and no place.
  void MarkJunctions() {
    std::map<PassId, std::vector<std::size_t>> passes;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const View& view = *steps[step].view;
      if (!view.place && view.map_from_camera) passes[view.pass].push_back(step);
    }
    for (const auto& [pass, posed] : passes) {
      std::vector<PathPoint> path;
      for (const std::size_t step : posed) {
        const cv::Vec3d& position = steps[step].view->map_from_camera->translation;
        path.push_back({{position[0], position[1]}, std::move(obstacles[step])});
      }
      const std::vector<Junction> junctions = FindJunctions(path);
      for (std::size_t i = 0; i < posed.size(); ++i) steps[posed[i]].junction = junctions[i];
    }
  }

  std::vector<RouteStep> steps;
  // One of each for each step.
  std::vector<FrameCode> codes;
  std::vector<std::optional<ObstacleScan>> obstacles;
};

}  // namespace

absl::StatusOr<FoundPlaces> FindPlaces(const TrainingInput& input) {
  if (std::ranges::count(input.views, PlaceId{}, &View::place) == 0) return FoundPlaces{};
  std::vector<const View*> views;
  views.reserve(input.views.size());
  for (const View& view : input.views) views.push_back(&view);
  std::ranges::stable_sort(views, {},
                           [](const View* view) { return std::tuple(view->pass, view->index); });
  const auto lacks_pose = [](const View* view) { return !view->map_from_camera; };
  const bool any_lacks_pose = std::ranges::any_of(views, lacks_pose);
  const bool new_one_lacks_pose = std::ranges::any_of(
      views, [&](const View* view) { return !view->place && lacks_pose(view); });

  const TrainingRun run(input);
  ASSIGN_OR_RETURN(const ViewEncoder encoder, TrainSurveyEncoder(run, views));
  std::vector<ViewSummary> summaries(views.size());
  RETURN_IF_ERROR(run.ForEach("comparing views", views.size(), [&](int i) -> absl::Status {
    // If every view has a pose, the pictures of known places are not needed, and are not decoded.
    const bool next_is_new = i + 1 < std::ssize(views) && !views[i + 1]->place;
    if (!views[i]->place || next_is_new || new_one_lacks_pose || lacks_pose(views[i])) {
      ASSIGN_OR_RETURN(summaries[i], Summarize(run, encoder, *views[i]));
    }
    return absl::OkStatus();
  }));
  Route route;
  std::vector<ViewId> redundant;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!route.Append(*views[i], std::move(summaries[i]))) redundant.push_back(views[i]->id);
  }
  if (route.steps.empty()) {
    return FailedPrecondition("the views are blank, so there are no places to find");
  }

  route.MarkJunctions();
  FindRevisitsByPose(route.steps);
  if (any_lacks_pose) {
    RETURN_IF_ERROR(FindRevisitsByPicture(run, encoder, route.codes, route.steps));
  }
  return FoundPlaces{.places = CutIntoPlaces(route.steps), .redundant = std::move(redundant)};
}

}  // namespace wayfix
