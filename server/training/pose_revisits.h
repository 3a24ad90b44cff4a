#pragma once

#include <span>

#include "server/training/route_step.h"

namespace wayfix {

// Sets `revisits` for the steps without a place whose poses lie on known ground, whichever way they
// face: within 1 m of another visit, or on a stretch that never gets 1.5 m from one.
void FindRevisitsByPose(std::span<RouteStep> route);

}  // namespace wayfix
