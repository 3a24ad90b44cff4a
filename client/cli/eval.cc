#include "client/cli/eval.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgproc.hpp>

#include "client/cli/reasons.h"
#include "client/cli/terminal.h"
#include "client/eval/figures.h"
#include "client/eval/report.h"
#include "client/eval/truth_alignment.h"
#include "client/recording/frame_loader.h"
#include "common/eight_bit.h"
#include "common/files.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// Where a trial's pictures can be found again.
struct Origin {
  const Recording* recording = nullptr;
  std::size_t index = 0;
  std::uint64_t view_id = 0;
};

struct Run {
  std::vector<Trial> trials;
  std::vector<Origin> origins;  // One for each trial.
  std::string trajectory;
  Reasons reasons;
};

struct MapContents {
  v1::DescribeMapResponse description;
  std::vector<v1::View> views;
};

absl::StatusOr<MapContents> FetchMap(const MapClient& maps, const EvalOptions& options) {
  MapContents map;
  ASSIGN_OR_RETURN(map.description,
                   maps.DescribeMap(options.stream.map, /*with_grid=*/!options.report.empty()));
  ASSIGN_OR_RETURN(map.views, maps.ListViews(options.stream.map));
  return map;
}

absl::StatusOr<Judge> MakeJudge(const MapContents& contents, const EvalOptions& options) {
  const std::string& name = options.stream.map;
  const v1::DescribeMapResponse& map = contents.description;
  if (map.summary().model_version() == 0) {
    return FailedPrecondition(R"(map "{}" has no model; train it first)", name);
  }
  if (map.summary().needs_training()) Note("the map has changed since its model was trained");
  const auto has_place = [&](const std::string& place) {
    return std::ranges::count(map.places(), place, &v1::PlaceSummary::name) > 0;
  };
  JudgeOptions judge = options.judge;
  const LabelOptions& labels = options.recordings.labels;
  for (int i = 0; i < labels.segments; ++i) judge.route.insert(SegmentName(labels, i));
  if (labels.segments > 0 && (!has_place(SegmentName(labels, labels.segments - 1)) ||
                              has_place(SegmentName(labels, labels.segments)))) {
    return InvalidArgument(
        R"(the map's route does not end at "{}"; give the --segments and --route it was trained with, or --same-route)",
        SegmentName(labels, labels.segments - 1));
  }
  return Judge::Create(map.topology(), contents.views, std::move(judge));
}

absl::StatusOr<std::vector<Replayed>> Drive(const Context& context, const ReplayOptions& replay,
                                            const Recording& recording) {
  std::vector<Replayed> frames;
  ProgressBar bar;
  RETURN_IF_ERROR(Replay(context.connection, {&recording, 1}, replay, [&](const Replayed& frame) {
    if (frame.result.status() == v1::STATUS_BAD_FRAME) {
      bar.Clear();
      Note(fmt::format("{}: {}", frame.result.source(), frame.result.reason()));
    }
    // Landmarks are most of a result, and are not scored. Only a copy gives their memory back.
    Replayed lean = frame;
    lean.result.clear_landmarks();
    frames.push_back(lean);
    bar.Update("Evaluating " + recording.name, frame.index + 1, recording.frames.size());
  }));
  return frames;
}

// A frame that Wayfix made is not the recording's, so the recorded poses are moved into it. If too
// few poses came back to tell how, they are dropped.
void MoveIntoSolvedFrame(const std::vector<Replayed>& frames, Recording& recording) {
  if (std::ranges::none_of(recording.frames, IsPosed)) return;
  std::vector<PosePair> pairs;
  for (const Replayed& frame : frames) {
    const std::optional<Rigid3>& truth = recording.frames[frame.index].map_from_camera;
    const absl::StatusOr<Rigid3> pose = FromWire(frame.result.pose());
    if (truth && frame.result.has_pose() && pose.ok()) pairs.push_back({*pose, *truth});
  }
  const std::optional<Rigid3> map_from_truth = AlignTruth(pairs);
  for (RecordedFrame& frame : recording.frames) {
    std::optional<Rigid3>& pose = frame.map_from_camera;
    pose = pose && map_from_truth ? std::optional(*map_from_truth * *pose) : std::nullopt;
  }
  Note(fmt::format("Wayfix made the map's frame, {} the poses of {} {} aligned to it by {}",
                   map_from_truth ? "so" : "and", recording.name,
                   map_from_truth ? "were" : "are ignored, since they cannot be",
                   Count(pairs.size(), "verified pose")));
}

void SettleTruth(const Judge& judge, Recording& recording) {
  if (judge.AdaptLabels(recording)) {
    Note(fmt::format("no label of {} is a place of the map, so its labels are ignored",
                     recording.name));
  }
  if (std::ranges::none_of(recording.frames,
                           [&](const RecordedFrame& frame) { return judge.KnowsTruth(frame); })) {
    Note(fmt::format(
        "nothing says where the frames of {} were taken, so its fixes are counted but not judged; "
        "give --same-route, --labels or --segments, or poses for both it and the map's views",
        recording.name));
  }
}

absl::StatusOr<Run> StreamAll(const Context& context, const EvalOptions& options,
                              const Judge& judge, bool solved_frame,
                              std::vector<Recording>& recordings) {
  ASSIGN_OR_RETURN(ReplayOptions replay, ToReplayOptions(options.stream, recordings));
  replay.in_flight = 1;
  Run run;
  for (Recording& recording : recordings) {
    ASSIGN_OR_RETURN(const std::vector<Replayed> frames, Drive(context, replay, recording));
    if (solved_frame && options.judge.use_poses) MoveIntoSolvedFrame(frames, recording);
    SettleTruth(judge, recording);
    for (const Replayed& frame : frames) {
      const v1::Result& result = frame.result;
      Trial& trial = run.trials.emplace_back(judge.Score(recording, frame.index, result));
      trial.latency_ms = frame.round_trip_ms;
      trial.starts_afresh = trial.starts_afresh && !options.stream.independent;
      run.origins.push_back({&recording, frame.index,
                             result.candidates().empty() ? 0 : result.candidates(0).view_id()});
      run.trajectory += TrajectoryLine(frame);
      run.reasons.Add(result);
    }
  }
  return run;
}

// A misspelt label would otherwise pass for a place that is off the map.
void NoteUnknownLabels(const std::vector<Trial>& trials) {
  std::set<std::string> unknown;
  for (const Trial& trial : trials) {
    if (trial.truth == Truth::kUnmapped) unknown.insert(trial.true_place);
  }
  unknown.erase("");
  if (unknown.empty()) return;
  Note(fmt::format("the map has no views of {}, so those frames count as unmapped",
                   fmt::join(unknown, ", ")));
}

std::string ConfusionMatrix(const Summary& summary) {
  std::vector<std::string> header = {"", "TRUE PLACE"};
  for (std::size_t i = 1; i <= summary.places.size(); ++i) header.push_back(std::to_string(i));
  header.emplace_back("none");
  Table table(header);
  std::vector<std::string> answers = summary.places;
  answers.emplace_back();
  for (std::size_t i = 0; i < summary.places.size(); ++i) {
    std::vector<std::string> row = {std::to_string(i + 1), summary.places[i]};
    for (const std::string& answer : answers) {
      const int count = summary.Confused(summary.places[i], answer);
      row.push_back(count > 0 ? std::to_string(count) : ".");
    }
    table.AddRow(std::move(row));
  }
  return table.ToString();
}

// For maps whose matrix would not fit a terminal.
std::string ConfusionList(const Summary& summary) {
  Table table({"TRUE PLACE", "TAKEN FOR", "FRAMES"});
  for (const auto& [truth, answers] : summary.confusion) {
    for (const auto& [answer, count] : answers) {
      if (answer != truth) table.AddRow({truth, answer, std::to_string(count)});
    }
  }
  return table.ToString();
}

void PrintFailures(std::span<const FailureGroup> groups) {
  if (groups.empty()) return;
  Table table({"FRAMES", "OUTCOME", "REASON"});
  for (const FailureGroup& group : groups.first(std::min(groups.size(), kMostGroupsShown))) {
    table.AddRow({std::to_string(group.trials.size()), group.wrong_fixes ? "wrong fix" : "miss",
                  group.reason});
  }
  fmt::print("\n{}", table.ToString());
}

void PrintSummary(const Summary& summary) {
  constexpr std::size_t kWidestMatrix = 24;
  fmt::print("{}: {}.", Count(summary.frames, "frame"), ListCounts(summary.frames_by_status));
  if (summary.unlabelled > 0) fmt::print(" {} not scored.", summary.unlabelled);
  Table figures({"", "", ""});
  for (const auto& [name, value, detail] : DescribeHeadlines(summary)) {
    figures.AddRow({name, value, detail});
  }
  figures.AddRow({});
  for (const auto& [name, value, detail] : DescribeDetails(summary)) {
    figures.AddRow({name, value, detail});
  }
  fmt::print("\n{}", figures.ToString());
  PrintFailures(summary.failures);
  if (summary.places.empty()) return;
  fmt::print(
      "\nFrames by true place and best candidate:\n{}",
      summary.places.size() <= kWidestMatrix ? ConfusionMatrix(summary) : ConfusionList(summary));
}

std::string Thumbnail(const absl::StatusOr<cv::Mat>& image) {
  constexpr int kWidth = 400;
  if (!image.ok()) return "";
  cv::Mat small =
      ToEightBits(*image, {kWidth, std::clamp(image->rows * kWidth / image->cols, 1, 2 * kWidth)});
  if (small.channels() == 4) cv::cvtColor(small, small, cv::COLOR_BGRA2BGR);
  return EncodeJpeg(small, 80);
}

// Stands for a place where an answer names no view, as with the paper recipe. 0 if it has none.
std::uint64_t MiddleView(const std::vector<v1::View>& views, const std::string& place) {
  std::vector<std::uint64_t> ids;
  for (const v1::View& view : views) {
    if (view.place() == place) ids.push_back(view.id());
  }
  return ids.empty() ? 0 : ids[ids.size() / 2];
}

absl::StatusOr<std::vector<Mistake>> FetchMistakes(const MapClient& maps, const std::string& map,
                                                   const std::vector<v1::View>& views,
                                                   const Run& run) {
  constexpr std::size_t kMostShown = 12;
  std::vector<Mistake> mistakes;
  for (const std::size_t i : FindWorstMistakes(run.trials, kMostShown)) {
    auto [recording, index, view_id] = run.origins[i];
    if (view_id == 0) view_id = MiddleView(views, run.trials[i].best_place);
    mistakes.push_back({run.trials[i], Thumbnail(FrameLoader(*recording).LoadPixels(index))});
    if (view_id == 0) continue;
    const absl::StatusOr<v1::Image> view = maps.GetViewImage(map, view_id);
    if (absl::IsNotFound(view.status())) continue;  // Removed since the model was trained.
    RETURN_IF_ERROR(view.status());
    mistakes.back().view_jpeg = view->data();
  }
  return mistakes;
}

absl::Status WriteOutputs(const Context& context, const EvalOptions& options,
                          const MapContents& map, const Run& run, const Summary& summary,
                          const std::string& title) {
  if (!options.csv.empty()) RETURN_IF_ERROR(WriteFile(options.csv, RenderCsv(run.trials)));
  if (!options.stream.trajectory.empty()) {
    RETURN_IF_ERROR(WriteFile(options.stream.trajectory, run.trajectory));
    run.reasons.NoteMissingPoses();
  }
  if (options.report.empty()) return absl::OkStatus();
  ReportPictures pictures;
  ASSIGN_OR_RETURN(pictures.mistakes,
                   FetchMistakes(context.maps, options.stream.map, map.views, run));
  for (const FailureGroup& group : summary.failures) {
    if (pictures.failure_jpegs.size() == kMostGroupsShown) break;
    const Origin& first = run.origins[group.trials.front()];
    pictures.failure_jpegs.push_back(
        Thumbnail(FrameLoader(*first.recording).LoadPixels(first.index)));
  }
  const PlanChart plan(map.description.topology(), map.views, run.trials);
  return WriteFile(options.report, RenderReport(title, run.trials, summary, plan, pictures));
}

}  // namespace

absl::Status RunEval(const Context& context, const EvalOptions& options) {
  ASSIGN_OR_RETURN(auto recordings, OpenAll(options.recordings, Labelling::kAssign));
  ASSIGN_OR_RETURN(const MapContents map, FetchMap(context.maps, options));
  SpellPlacesAsIn(map.description, recordings);
  ASSIGN_OR_RETURN(const Judge judge, MakeJudge(map, options));
  const bool solved_frame = map.description.summary().solved_frame();
  ASSIGN_OR_RETURN(const Run run, StreamAll(context, options, judge, solved_frame, recordings));
  std::vector<std::string> names;
  names.reserve(recordings.size());
  for (const Recording& recording : recordings) names.push_back(recording.name);
  NoteUnknownLabels(run.trials);
  const Summary summary = Summarize(run.trials);
  const std::string title = fmt::format("{} on {}", fmt::join(names, ", "), options.stream.map);
  if (context.json) {
    fmt::print("{}\n", SummaryToJson(summary));
  } else {
    fmt::print("{}, judged by {}.\n", Printable(title), judge.DescribeTruth(recordings.front()));
    PrintSummary(summary);
  }
  return WriteOutputs(context, options, map, run, summary, title);
}

}  // namespace wayfix::client
