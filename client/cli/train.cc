#include "client/cli/train.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/geometry_report.h"
#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "client/recording/replay.h"
#include "client/site/topology_file.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// Everything that the command will send, read and checked.
struct Plan {
  std::vector<Recording> recordings;
  std::optional<v1::Topology> topology;
  v1::TrainRequest request;
  bool map_is_new = false;
};

bool IsLabelled(const RecordedFrame& frame) { return !frame.place.empty(); }

bool HasAreas(const v1::Topology& topology) {
  return !topology.grid().cell_places().empty() ||
         std::ranges::any_of(topology.places(), &v1::Place::outline_size);
}

// Places come from one source for a whole recording, and frames that it does not cover stay out.
// In a map that has posed views, the server can solve the poses that a recording lacks.
absl::Status ChoosePlaces(bool by_pose, bool map_is_posed, Recording& recording) {
  std::vector<RecordedFrame>& frames = recording.frames;
  if (by_pose && std::ranges::any_of(frames, IsPosed)) {
    for (RecordedFrame& frame : frames) frame.place.clear();
  } else if (std::ranges::any_of(frames, IsLabelled)) {
    if (const std::size_t count = std::erase_if(frames, std::not_fn(IsLabelled))) {
      Note(fmt::format("{}: left out {} without a label", recording.name, Count(count, "frame")));
    }
  } else if (by_pose && !(map_is_posed && recording.SentCalibration())) {
    return InvalidArgument(
        "{} has neither poses nor labels to put it on the topology. To have its poses solved, "
        "train on it first without --topology",
        recording.name);
  }
  return absl::OkStatus();
}

absl::Status CheckRoute(const LabelOptions& labels, const std::vector<Recording>& recordings,
                        const v1::DescribeMapResponse& map) {
  if (labels.segments == 0 || recordings.empty()) return absl::OkStatus();
  const auto is_another = [&](const v1::PassSummary& pass) {
    return !pass.has_refreshed_by() && (pass.recording() != recordings.front().name ||
                                        pass.views() > recordings.front().frames.size());
  };
  if (labels.route.empty() &&
      (recordings.size() > 1 || std::ranges::any_of(map.passes(), is_another))) {
    return InvalidArgument(
        "with --segments, a second recording must say which route it follows: add --route same, or "
        "--route NAME for a new one");
  }
  int existing = 0;
  while (std::ranges::count(map.places(), SegmentName(labels, existing), &v1::PlaceSummary::name)) {
    ++existing;
  }
  if (existing > 0 && existing != labels.segments &&
      std::ranges::any_of(map.passes(), is_another)) {
    return InvalidArgument("the map cuts that route into {}; --segments must be the same",
                           Count(existing, "segment"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> MakePlan(const MapClient& maps, const TrainOptions& options) {
  Plan plan;
  ASSIGN_OR_RETURN(plan.recordings, OpenAll(options.recordings, Labelling::kAssign));
  if (!options.topology.empty()) {
    ASSIGN_OR_RETURN(plan.topology, LoadTopology(options.topology));
  }
  const LabelOptions& labels = options.recordings.labels;
  const bool by_pose = plan.topology && HasAreas(*plan.topology) && labels.table.empty();
  for (const Recording& recording : plan.recordings) {
    if (!labels.table.empty() && std::ranges::none_of(recording.frames, IsLabelled)) {
      return InvalidArgument("{} labels no frame of {}", labels.table.string(), recording.name);
    }
  }

  absl::StatusOr<v1::DescribeMapResponse> map = maps.DescribeMap(options.map);
  plan.map_is_new = absl::IsNotFound(map.status()) && !plan.recordings.empty();
  if (plan.map_is_new) map.emplace();
  RETURN_IF_ERROR(map.status());
  SpellPlacesAsIn(*map, plan.recordings);
  for (Recording& recording : plan.recordings) {
    RETURN_IF_ERROR(ChoosePlaces(by_pose, map->geometry().share_giving_pose() > 0, recording));
  }
  RETURN_IF_ERROR(CheckRoute(labels, plan.recordings, *map));

  plan.request.set_map(options.map);
  plan.request.set_recipe(options.recipe != v1::RECIPE_UNSPECIFIED ? options.recipe
                                                                   : map->summary().recipe());
  plan.request.set_tune(options.tune);
  plan.request.set_from_scratch(options.from_scratch);
  RETURN_IF_ERROR(ParseSettings(options.settings, *plan.request.mutable_parameters()));
  v1::TrainRequest dry_run = plan.request;
  dry_run.set_validate_only(true);
  RETURN_IF_ERROR(maps.Train(dry_run).status());
  return plan;
}

void ReportUpload(const Context& context, const Recording& recording,
                  const v1::AddViewsResponse& upload) {
  constexpr int kMostListed = 10;
  for (int i = 0; i < std::min(upload.rejected_size(), kMostListed); ++i) {
    Note(fmt::format("left out {}: {}", upload.rejected(i).source(), upload.rejected(i).reason()));
  }
  if (context.json) return;
  std::string line = fmt::format("{}: added {}", recording.name, Count(upload.added(), "view"));
  if (upload.relabelled() > 0) line += fmt::format(", relabelled {}", upload.relabelled());
  if (upload.unchanged() > 0) line += fmt::format(", already had {}", upload.unchanged());
  if (upload.rejected_size() > 0) line += fmt::format(", left out {}", upload.rejected_size());
  fmt::print("{}\n", Printable(line));
}

absl::StatusOr<std::vector<v1::AddViewsResponse>> SendPlan(const Context& context,
                                                           const Plan& plan) {
  const std::string& map = plan.request.map();
  if (plan.topology) {
    v1::SetTopologyRequest request;
    request.set_map(map);
    *request.mutable_topology() = *plan.topology;
    RETURN_IF_ERROR(context.maps.SetTopology(request).status());
  }
  std::vector<v1::AddViewsResponse> uploads;
  for (const Recording& recording : plan.recordings) {
    ProgressBar bar;
    ASSIGN_OR_RETURN(const auto upload, Upload(context.maps, map, recording, [&](std::size_t done) {
                       bar.Update("Sending " + recording.name, done, recording.frames.size());
                     }));
    bar.Clear();
    ReportUpload(context, recording, upload);
    if (std::cmp_equal(upload.rejected_size(), recording.frames.size())) {
      return InvalidArgument("no frame of {} could be used as a view", recording.name);
    }
    uploads.push_back(upload);
  }
  return uploads;
}

// A failed command leaves no empty map behind.
void DeleteIfEmpty(const MapClient& maps, const std::string& map) {
  const auto description = maps.DescribeMap(map);
  if (description.ok() &&
      description->summary().views() + description->summary().landmarks() == 0) {
    maps.DeleteMap(map).IgnoreError();
  }
}

void PrintReport(const v1::TrainingReport& report, const std::string& map) {
  fmt::print("Trained model {}: {}, {}, {:.1f} s", report.model_version(),
             Count(report.places(), "place"), Count(report.views(), "view"), report.seconds());
  if (report.parts_reused() > 0) {
    fmt::print(" (kept {} of {} parts)", report.parts_reused(),
               report.parts_reused() + report.parts_trained());
  }
  fmt::print("\n");
  for (const auto& [name, value] : std::map<std::string, std::string>(
           report.chosen_parameters().begin(), report.chosen_parameters().end())) {
    fmt::print("Tuning chose --set {}={}\n", name, value);
  }
  if (!report.confusions().empty()) {
    Table table({"PLACE", "MISTAKEN FOR", "HELD-OUT VIEWS"});
    for (const v1::TrainingReport::Confusion& confusion : report.confusions()) {
      table.AddRow({confusion.place(), confusion.mistaken_for(),
                    fmt::format("{:.0f}%", 100 * confusion.share())});
    }
    fmt::print("\nPlaces that look alike:\n{}", table.ToString());
  }
  const auto advise = [&](std::string_view advice, const auto& places) {
    if (places.empty()) return;
    const bool all = places.size() > 1 && std::cmp_equal(places.size(), report.places());
    fmt::print("\n{}: {}\n", advice,
               all ? "every place" : Printable(fmt::format("{}", fmt::join(places, ", "))));
  };
  advise("Need more views", report.need_more_views());
  advise("Seen from one direction only", report.seen_one_way());
  for (const std::string& warning : report.warnings()) fmt::print("\n{}\n", Printable(warning));
  fmt::print("{}", DescribeGeometry(report.geometry(), map));
}

// Only the command that sent a pass fails for it, so one bad recording stops no later training.
absl::Status CheckUploadsFit(const std::vector<v1::AddViewsResponse>& uploads,
                             const v1::MapGeometry& geometry, const RecordingOptions& options) {
  std::vector<std::string> faults;
  for (const v1::PassGeometry& pass : geometry.passes()) {
    const auto holds_it = [&](const v1::AddViewsResponse& upload) {
      return std::ranges::count(upload.pass_ids(), pass.pass_id()) > 0;
    };
    if (pass.fit() == v1::PassGeometry::FIT_CONTRADICTED &&
        std::ranges::any_of(uploads, holds_it)) {
      faults.push_back(
          fmt::format("{} contradicts its pictures, so its views give places and no poses. {}",
                      pass.recording(), pass.finding()));
    }
  }
  if (faults.empty()) return absl::OkStatus();
  if (options.CorrectsPoses() || options.range_unit) {
    faults.emplace_back(
        "That is on top of this command's options for poses and range, so try without them first.");
  }
  return InvalidArgument("{}", fmt::format("{}", fmt::join(faults, " ")));
}

MapClient::ProgressHandler ShowOn(ProgressBar& bar) {
  return [&bar](const v1::TrainingProgress& progress) {
    bar.Update("Training: " + progress.stage(), progress.done(), progress.total());
    if (progress.has_report()) bar.Clear();
  };
}

}  // namespace

absl::Status RunTrain(const Context& context, const TrainOptions& options) {
  ASSIGN_OR_RETURN(const Plan plan, MakePlan(context.maps, options));
  if (plan.map_is_new) RETURN_IF_ERROR(context.maps.CreateMap(options.map).status());
  const auto uploads = SendPlan(context, plan);
  if (!uploads.ok()) {
    if (plan.map_is_new) DeleteIfEmpty(context.maps, options.map);
    return uploads.status();
  }
  ProgressBar bar;
  ASSIGN_OR_RETURN(const v1::TrainingReport report, context.maps.Train(plan.request, ShowOn(bar)));
  if (context.json) {
    std::vector<std::string> outcomes;
    for (const v1::AddViewsResponse& upload : *uploads) outcomes.push_back(ToJson(upload));
    fmt::print("{{\"uploads\":[{}],\"report\":{}}}\n", fmt::join(outcomes, ","), ToJson(report));
  } else {
    PrintReport(report, options.map);
  }
  std::fflush(stdout);
  return CheckUploadsFit(*uploads, report.geometry(), options.recordings.options);
}

absl::Status RunWatch(const Context& context, const std::string& map) {
  ProgressBar bar;
  ASSIGN_OR_RETURN(const v1::TrainingReport report, context.maps.WatchTraining(map, ShowOn(bar)));
  if (context.json) {
    fmt::print("{}\n", ToJson(report));
  } else {
    PrintReport(report, map);
  }
  return absl::OkStatus();
}

}  // namespace wayfix::client
