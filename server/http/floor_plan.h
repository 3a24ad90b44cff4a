#pragma once

#include <span>
#include <string>

#include "server/engine/maps/map_state.h"

namespace wayfix {

// What the page needs to draw a map: the grid as a picture, each place's outline and middle where
// those are known, the links that the topology or the recordings' order shows, and the route: the
// positions of the model's views, as unbroken lines.
std::string FloorPlanJson(const MapState& map);

// The usual distance from one posed view to the next, in metres; 0 if there are no two.
double MedianStep(std::span<const View> views);

}  // namespace wayfix
