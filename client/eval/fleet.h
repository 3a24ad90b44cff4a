// Many live robots, played from one recording, to load a server.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "client/eval/percentiles.h"
#include "client/sdk/live_client.h"

namespace wayfix::client {

struct FleetOptions {
  int robots = 4;
  double rate_hz = 10;  // Of each robot.
  double seconds = 10;
};

struct FleetReport {
  // Jain's index of the frames answered: 1 if all robots got as many, 1/N if one got them all.
  double Fairness() const;

  LiveCounts counts;
  std::vector<std::uint64_t> answered_by_robot;
  double frames_per_second = 0;
  Percentiles latency_ms;
  // The longest that any robot waited for its next answer, its first and the run's end included.
  double longest_gap_ms = 0;
  // The mean of each field of Timing, without its "_ms".
  std::vector<std::pair<std::string, double>> server_ms;
  std::map<std::string, int> frames_by_status;
  std::uint64_t landmarks_added = 0;
  std::uint64_t learning_paused = 0;
  std::string first_bad_frame;  // Its source and the reason.
};

// Robots are named after `start.robot` and take turns, evenly spaced in time. Each begins at a
// frame of its own and drives to and fro, so that none seems to be carried off. The clock starts
// once every stream is open; `on_progress` is told the seconds since.
absl::StatusOr<FleetReport> DriveFleet(const ConnectionOptions& server,
                                       const v1::StreamStart& start,
                                       std::span<const v1::Frame> frames,
                                       const FleetOptions& options,
                                       const std::function<void(double)>& on_progress);

}  // namespace wayfix::client
