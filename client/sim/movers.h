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

// How far the door in that doorway has slid open for `robot`, from 0 to 1.
float DoorOpening(const Place& place, int side, const Waypoint& robot);

// The door of a doorway that has one, seen from inside `place`.
Surface Door(const Place& place, int side, const Waypoint& robot);

}  // namespace wayfix::client::sim
