#pragma once

#include <vector>

#include "server/mapping/mapping_input.h"
#include "server/posing/view_links.h"

namespace wayfix {

// A view after adjustment with its neighbours. Its depths, and its pose relative to those
// neighbours, are right however far the odometry has drifted.
struct LocalView {
  Rigid3 pose;                        // In the frame that it came in, without its jitter.
  std::vector<KeypointDepth> depths;  // By keypoint.
};

// Adjusts and triangulates the input's views as if their poses were given. An entry for each.
absl::StatusOr<std::vector<LocalView>> SolveLocally(const MappingInput& input);

}  // namespace wayfix
