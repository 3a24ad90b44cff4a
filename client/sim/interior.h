#pragma once

#include <vector>

#include "client/sim/building.h"
#include "client/sim/surface.h"

namespace wayfix::client::sim {

// Everything in a place that never moves: its floor, ceiling, walls, doorways,
// lamps, pictures and furniture. `replacements` is as in Conditions.
std::vector<Surface> FixedSurfaces(const Place& place, float replacements = 0);

// The opening of a doorway, as seen from inside `place`.
Surface DoorwayOpening(const Place& place, int side);

// Appends the box that lies `depth` behind `front`. Its other faces take the
// pattern and tint of `casing`.
void AddBox(const Surface& front, const cv::Vec3f& depth, Surface casing,
            std::vector<Surface>& surfaces);

}  // namespace wayfix::client::sim
