#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// Reads a ROS map_server YAML file and the image that it names, with the values that Nav2's
// map_server would publish. No cell has a place yet.
absl::StatusOr<v1::Grid> LoadGrid(const std::filesystem::path& path);

// Writes a grid whose cells are free, occupied or unknown, and whose axes are the map's. `image` is
// a PGM file in the same folder as the YAML file.
absl::Status SaveGrid(const v1::Grid& grid, const std::filesystem::path& path,
                      const std::filesystem::path& image);

}  // namespace wayfix::client
