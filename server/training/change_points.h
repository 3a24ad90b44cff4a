// Cutting new ground into places.
#pragma once

#include <span>
#include <vector>

#include "server/training/route_step.h"

namespace wayfix {

// Fewer views than this train poorly.
inline constexpr int kMinPlaceSteps = 6;

bool IsTooShortForAPlace(std::span<const RouteStep> stretch);

// Returns the index after the last step of each place, for a stretch of one pass. The last is the
// stretch's size.
//
// This is kernel change-point detection (Harchaoui and Cappé 2007), solved exactly. The cuts
// minimise the scatter of the colours within each place, plus a penalty for each cut. A cut at a
// turn is free, and one at a doorway is rewarded.
std::vector<int> FindPlaceEnds(std::span<const RouteStep> stretch);

}  // namespace wayfix
