// From what is known of a route's steps to places. See FindPlaces.
#pragma once

#include <span>
#include <vector>

#include "server/training/find_places.h"
#include "server/training/route_step.h"

namespace wayfix {

// A revisit joins the place that is there, and new ground is cut into new places, unless it is too
// short for one.
std::vector<FoundPlace> CutIntoPlaces(std::span<const RouteStep> route);

}  // namespace wayfix
