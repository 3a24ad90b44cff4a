#include "client/cli/load.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "client/cli/terminal.h"
#include "client/recording/frame_loader.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

absl::StatusOr<std::vector<v1::Frame>> Preload(const Recording& recording,
                                               const LoadOptions& options) {
  FrameLoader loader(recording, options.stream.landmarks != v1::LANDMARK_MODE_OFF);
  std::vector<v1::Frame> frames(std::min(recording.frames.size(), options.frames));
  for (std::size_t i = 0; i < frames.size(); ++i) {
    ASSIGN_OR_RETURN(frames[i], loader.Load(i));
    if (options.stream.use_poses) SetRecordedPose(recording.frames[i], frames[i]);
  }
  return frames;
}

void PrintJson(const FleetOptions& fleet, const FleetReport& report) {
  const Percentiles& latency = report.latency_ms;
  nlohmann::ordered_json json = {
      {"robots", fleet.robots},
      {"rate_hz", fleet.rate_hz},
      {"seconds", fleet.seconds},
      {"submitted", report.counts.submitted},
      {"answered", report.counts.answered},
      {"skipped", report.counts.skipped},
      {"late", report.counts.late},
      {"lost", report.counts.lost},
      {"frames_per_second", report.frames_per_second},
      {"latency_ms",
       {{"p50", latency.p50}, {"p90", latency.p90}, {"p99", latency.p99}, {"max", latency.max}}},
      {"frames_by_status", report.frames_by_status},
      {"landmarks_added", report.landmarks_added},
      {"learning_paused", report.learning_paused},
      {"longest_gap_ms", report.longest_gap_ms},
      {"reconnections", report.counts.streams - fleet.robots},
      {"fairness", report.Fairness()},
      {"answered_by_robot", report.answered_by_robot}};
  for (const auto& [stage, mean] : report.server_ms) json["server_ms"][stage] = mean;
  fmt::print("{}\n", json.dump());
}

void PrintTable(const LoadOptions& options, const FleetReport& report) {
  const FleetOptions& fleet = options.fleet;
  const LiveCounts& counts = report.counts;
  const Percentiles& latency = report.latency_ms;
  std::vector<std::string> stages;
  for (const auto& [stage, mean] : std::span(report.server_ms).first(report.server_ms.size() - 1)) {
    if (mean >= 0.05) stages.push_back(fmt::format("{} {:.1f}", stage, mean));
  }
  const auto [fewest, most] = std::ranges::minmax(report.answered_by_robot);

  Table table({"FIGURE", "VALUE", ""});
  const auto add = [&](const char* name, double value, int decimals, std::string detail) {
    table.AddRow({name, fmt::format("{:.{}f}", value, decimals), std::move(detail)});
  };
  add("Frames a second", report.frames_per_second, 1,
      fmt::format("of {:g} offered", fleet.rate_hz * fleet.robots));
  add("Answered", counts.answered, 0, ListCounts(report.frames_by_status));
  add("Skipped", counts.skipped, 0, "overtaken by a newer frame");
  add("Late", counts.late, 0, fmt::format("over {} ms old", LiveOptions().max_age.count()));
  add("Lost", counts.lost, 0, Count(counts.streams - fleet.robots, "reconnection"));
  add("Latency (ms)", latency.p50, 1,
      fmt::format("median; p90 {:.1f}, p99 {:.1f}, max {:.1f}", latency.p90, latency.p99,
                  latency.max));
  add("In the server (ms)", report.server_ms.back().second, 1,
      fmt::format("mean; {}", fmt::join(stages, ", ")));
  add("Longest gap (ms)", report.longest_gap_ms, 0, "between one robot's answers");
  add("Fairness", report.Fairness(), 3,
      fmt::format("Jain's index; each robot got {} to {} answers", fewest, most));
  if (options.stream.landmarks == v1::LANDMARK_MODE_LEARN) {
    add("Landmarks added", report.landmarks_added, 0,
        "learning was paused for " + Count(report.learning_paused, "frame"));
  }
  fmt::print("{} at {:g} Hz for {:g} s\n\n{}", Count(fleet.robots, "robot"), fleet.rate_hz,
             fleet.seconds, table.ToString());
}

}  // namespace

absl::Status RunLoad(const Context& context, const LoadOptions& options) {
  ASSIGN_OR_RETURN(const auto recordings, OpenAll(options.recordings, Labelling::kSkip));
  if (recordings.size() > 1) return InvalidArgument("load takes one recording");
  ASSIGN_OR_RETURN(const ReplayOptions replay, ToReplayOptions(options.stream, recordings));
  // A robot would keep trying a server that is not there.
  RETURN_IF_ERROR(context.maps.DescribeMap(options.stream.map).status());
  ASSIGN_OR_RETURN(const std::vector<v1::Frame> frames, Preload(recordings.front(), options));

  ProgressBar bar;
  const auto show = [&](double seconds) {
    bar.Update("Driving, seconds", seconds, std::ceil(options.fleet.seconds));
  };
  ASSIGN_OR_RETURN(
      const FleetReport report,
      DriveFleet(context.server, MakeStart(recordings, replay), frames, options.fleet, show));
  bar.Clear();
  if (context.json) {
    PrintJson(options.fleet, report);
  } else {
    PrintTable(options, report);
  }
  if (report.first_bad_frame.empty()) return absl::OkStatus();
  return InvalidArgument("there were bad frames, starting with {}", report.first_bad_frame);
}

}  // namespace wayfix::client
