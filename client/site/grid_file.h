#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// Reads a ROS map_server YAML file and the image that it names, with the values that Nav2's
// map_server would publish. No cell has a place yet.
absl::StatusOr<v1::Grid> LoadGrid(const std::filesystem::path& path);

}  // namespace wayfix::client
