#pragma once

#include <string>

#include "server/engine/maps/open_map.h"

namespace wayfix {

// An even sample of the structure's points, of bounded size and cost. Each is three 32-bit floats:
// its x and y in the map, and its height above the camera that saw it. Empty without a structure.
absl::StatusOr<std::string> PointCloudBytes(const OpenMap& map);

}  // namespace wayfix
