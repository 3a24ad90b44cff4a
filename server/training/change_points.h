// Cutting new ground into places.
#pragma once

#include <span>
#include <vector>

#include "server/training/route_step.h"

namespace wayfix {

// Fewer views than this train poorly.
inline constexpr int kMinPlaceSteps = 6;

bool IsTooShortForAPlace(std::span<const RouteStep> stretch);

// Where each place of a stretch of one pass ends, in order. The last is the stretch's size.
//
// This is kernel change-point detection (Harchaoui and Cappé 2007), solved exactly. The cuts
// minimise the scatter of the colours within each place, plus a price for each cut, which is lower
// at a turn and a gain at a doorway.
std::vector<int> FindPlaceEnds(std::span<const RouteStep> stretch);

}  // namespace wayfix
