#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// Reads a topology file (docs/topology.md) with the grid and route graph that it names. A ROS
// map_server file is a topology too: a grid without places. Errors name the file and the line.
absl::StatusOr<v1::Topology> LoadTopology(const std::filesystem::path& path);

}  // namespace wayfix::client
