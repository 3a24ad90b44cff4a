#pragma once

#include <string>

#include "server/engine/maps/map_state.h"

namespace wayfix {

// What the page needs to draw a map: the grid as a picture, each place's outline and middle where
// those are known, and the links that the topology or the recordings' order shows.
std::string FloorPlanJson(const MapState& map);

}  // namespace wayfix
