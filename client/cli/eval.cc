#include "client/cli/eval.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "client/cli/reasons.h"
#include "client/cli/terminal.h"
#include "client/eval/figures.h"
#include "client/eval/report.h"
#include "client/recording/frame_loader.h"
#include "common/eight_bit.h"
#include "common/files.h"
#include "common/status.h"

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

absl::StatusOr<Judge> MakeJudge(const MapClient& maps, const EvalOptions& options) {
  const std::string& name = options.stream.map;
  ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, maps.DescribeMap(name));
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
        R"(the map's route does not end at "{}"; give the --segments and --route it was trained with)",
        SegmentName(labels, labels.segments - 1));
  }
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, maps.ListViews(name));
  return Judge::Create(map.topology(), views, std::move(judge));
}

absl::StatusOr<Run> StreamAll(const Context& context, const EvalOptions& options,
                              const std::vector<Recording>& recordings, const Judge& judge) {
  ASSIGN_OR_RETURN(ReplayOptions replay, ToReplayOptions(options.stream, recordings));
  replay.in_flight = 1;
  Run run;
  for (const Recording& recording : recordings) {
    ProgressBar bar;
    RETURN_IF_ERROR(Replay(context.connection, {&recording, 1}, replay, [&](const Replayed& frame) {
      const v1::Result& result = frame.result;
      if (result.status() == v1::STATUS_BAD_FRAME) {
        bar.Clear();
        Note(fmt::format("{}: {}", result.source(), result.reason()));
      }
      Trial& trial = run.trials.emplace_back(judge.Score(recording, frame.index, result));
      trial.latency_ms = frame.round_trip_ms;
      trial.starts_afresh = trial.starts_afresh && !options.stream.independent;
      run.origins.push_back({&recording, frame.index,
                             result.candidates().empty() ? 0 : result.candidates(0).view_id()});
      run.trajectory += TrajectoryLine(frame);
      run.reasons.Add(result);
      bar.Update("Evaluating " + recording.name, frame.index + 1, recording.frames.size());
    }));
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

void PrintSummary(const Summary& summary) {
  constexpr std::size_t kWidestMatrix = 24;
  fmt::print("{}: {}.", Count(summary.frames, "frame"), ListCounts(summary.frames_by_status));
  if (summary.unlabelled > 0) fmt::print(" {} not scored.", summary.unlabelled);
  Table figures({"", "", ""});
  for (const auto& [name, value, detail] : DescribeFigures(summary)) {
    figures.AddRow({name, value, detail});
  }
  fmt::print("\n{}", figures.ToString());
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
                                                   const Run& run) {
  constexpr std::size_t kMostShown = 12;
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, maps.ListViews(map));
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

absl::Status WriteOutputs(const Context& context, const EvalOptions& options, const Run& run,
                          const Summary& summary, const std::string& title) {
  if (!options.csv.empty()) RETURN_IF_ERROR(WriteFile(options.csv, RenderCsv(run.trials)));
  if (!options.stream.trajectory.empty()) {
    RETURN_IF_ERROR(WriteFile(options.stream.trajectory, run.trajectory));
    run.reasons.NoteMissingPoses();
  }
  if (options.report.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto mistakes, FetchMistakes(context.maps, options.stream.map, run));
  return WriteFile(options.report, RenderReport(title, run.trials, summary, mistakes));
}

}  // namespace

absl::Status RunEval(const Context& context, const EvalOptions& options) {
  ASSIGN_OR_RETURN(const auto recordings, OpenAll(options.recordings, Labelling::kAssign));
  ASSIGN_OR_RETURN(const Judge judge, MakeJudge(context.maps, options));
  std::vector<std::string> names;
  for (const Recording& recording : recordings) {
    if (std::ranges::none_of(recording.frames,
                             [&](const RecordedFrame& frame) { return judge.KnowsTruth(frame); })) {
      return InvalidArgument(
          "nothing says where the frames of {} were taken; give --labels or --segments, or poses "
          "for both it and the map's views",
          recording.name);
    }
    names.push_back(recording.name);
  }
  ASSIGN_OR_RETURN(const Run run, StreamAll(context, options, recordings, judge));
  NoteUnknownLabels(run.trials);
  const Summary summary = Summarize(run.trials);
  const std::string title = fmt::format("{} on {}", fmt::join(names, ", "), options.stream.map);
  if (context.json) {
    fmt::print("{}\n", SummaryToJson(summary));
  } else {
    fmt::print("{}, judged by {}.\n", Printable(title), judge.DescribeTruth(recordings.front()));
    PrintSummary(summary);
  }
  return WriteOutputs(context, options, run, summary, title);
}

}  // namespace wayfix::client
