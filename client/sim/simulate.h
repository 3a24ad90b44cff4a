// What `wayfix simulate` does.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <vector>

#include <absl/status/statusor.h>

#include "client/sim/building.h"
#include "client/sim/recording_writer.h"

namespace wayfix::client {

struct SimulateOptions {
  // New or empty. Gets topology.yaml, map.yaml, map.png, and the recordings pass-1, pass-2...
  std::filesystem::path folder;
  sim::BuildingOptions building;
  sim::RecordingOptions recording;
  int passes = 2;
  // With more than one, each floor's files go in floor-1, floor-2... and the recording `ride` laps
  // them in turn.
  int floors = 1;
  // The share of the pictures, shelves, floors and walls that is replaced from one pass to the
  // next. If it is not 0, daylight also fades and returns once while they all are.
  double change = 0;
  // Drives the even passes the other way round.
  bool both_ways = false;
  // Adds pass-1-rear and so on: the same moments, seen backwards.
  bool rear_camera = false;
};

struct SimulatedRecording {
  std::filesystem::path folder;
  size_t frames = 0;
};

// A building with an unmapped wing also gets the recording `wing`, which drives into it.
// `on_progress` is told how many frames are written, and of how many.
absl::StatusOr<std::vector<SimulatedRecording>> RunSimulate(
    const SimulateOptions& options,
    const std::function<void(size_t done, size_t total)>& on_progress = [](size_t, size_t) {});

}  // namespace wayfix::client
