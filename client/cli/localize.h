#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/context.h"
#include "client/recording/replay.h"

namespace wayfix::client {

// What `localize`, `eval` and `load` say about their streams.
struct StreamArguments {
  std::string map;
  std::vector<std::string> also_maps;
  std::string robot;
  bool independent = false;
  bool refresh = false;
  v1::LandmarkMode landmarks = v1::LANDMARK_MODE_RECOGNIZE;
  bool use_poses = false;
  std::vector<std::string> settings;
  std::filesystem::path trajectory;  // Gets the poses found, in TUM's format.
};

absl::StatusOr<ReplayOptions> ToReplayOptions(const StreamArguments& arguments,
                                              const std::vector<Recording>& recordings);

// A line in TUM's format, or nothing for a result without a pose. Without a capture time, the
// frame's index stands for seconds.
std::string TrajectoryLine(const Replayed& replayed);

struct LocalizeOptions {
  StreamArguments stream;
  RecordingArguments recordings;
  std::vector<std::filesystem::path> other_cameras;
};

// Fails at the end if any frame was bad.
absl::Status RunLocalize(const Context& context, const LocalizeOptions& options);

}  // namespace wayfix::client
