#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/context.h"

namespace wayfix::client {

struct TrainOptions {
  std::string map;
  RecordingArguments recordings;
  std::filesystem::path topology;
  v1::Recipe recipe = v1::RECIPE_UNSPECIFIED;  // Unspecified keeps the map's.
  bool tune = false;
  bool from_scratch = false;
  std::vector<std::string> settings;
};

// Checks all that it can before it changes the map. Fails after training if a recording that it
// sent contradicts its pictures.
absl::Status RunTrain(const Context& context, const TrainOptions& options);

// Follows a training that is running, or shows how the last one ended.
absl::Status RunWatch(const Context& context, const std::string& map);

}  // namespace wayfix::client
