#pragma once

#include "server/belief/distribution.h"
#include "server/map/topology.h"

namespace wayfix {

// Where a camera that was at `before` may be after `frames` of its usual intervals. It mostly keeps
// its speed along a pass, but may change to another pass, turn off into a neighbouring place, leave
// the map, or be carried anywhere.
Distribution Predict(const Distribution& before, double frames, const ViewIndex& index,
                     const Topology& topology);

}  // namespace wayfix
