// The commands that write a map's structure in other programs' formats.
#pragma once

#include <filesystem>
#include <string>

#include <absl/status/status.h>

#include "client/cli/context.h"
#include "client/site/occupancy_mapping.h"

namespace wayfix::client {

struct StructureFileOptions {
  std::string map;
  std::filesystem::path file;
  std::string recording;  // Only this one's views. Empty means all.
  bool replace = false;
  OccupancyOptions occupancy;  // For a grid.
};

// In TUM's format.
absl::Status RunWriteTrajectory(const Context& context, const StructureFileOptions& options);
// As binary PLY, with colours.
absl::Status RunWritePoints(const Context& context, const StructureFileOptions& options);
// As map_server's YAML file, and a PGM beside it.
absl::Status RunWriteGrid(const Context& context, const StructureFileOptions& options);

}  // namespace wayfix::client
