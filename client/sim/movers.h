#pragma once

#include <vector>

#include "client/sim/building.h"
#include "client/sim/conditions.h"
#include "client/sim/route.h"
#include "client/sim/surface.h"

namespace wayfix::client::sim {

// Appends the crates, banners and people of a place as `robot` finds them.
void AddMovers(const Place& place, const Conditions& conditions, const Waypoint& robot,
               std::vector<Surface>& surfaces);

// The door of a doorway that has one, seen from inside `place`. It slides open as `robot` nears.
Surface Door(const Place& place, int side, const Waypoint& robot);

}  // namespace wayfix::client::sim
