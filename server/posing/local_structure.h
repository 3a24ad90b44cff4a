#pragma once

#include <vector>

#include "server/mapping/mapping_input.h"
#include "server/posing/view_links.h"

namespace wayfix {

// A view among its neighbours. However far its pose has drifted, this holds nearby.
struct LocalView {
  Rigid3 pose;                        // In the frame that it came in, without its jitter.
  std::vector<KeypointDepth> depths;  // By keypoint.
};

// Adjusts and triangulates the input's views as if their poses were given. An entry for each.
absl::StatusOr<std::vector<LocalView>> SolveLocally(const MappingInput& input);

}  // namespace wayfix
