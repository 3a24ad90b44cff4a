#pragma once

#include <string>

#include "server/engine/maps/open_map.h"

namespace wayfix {

// Where the map's fixes and poses are strong, weak or stale: a grade for each place, and one for
// each view that has a pose, in the order of FloorPlanJson's route.
std::string StrengthJson(OpenMap& map);

}  // namespace wayfix
