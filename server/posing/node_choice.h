// At 30 frames a second most views add nothing but cost and drift. So only some become nodes of the
// pose graph, and each of the others follows the node before it.
#pragma once

#include <optional>
#include <vector>

#include "server/posing/posing_input.h"

namespace wayfix {

struct NodeFollower {
  int node = 0;  // Among the input's views.
  Rigid3 node_from_camera;
};

// For each of the input's views, the node that it follows. Empty for a node, and for an anchor.
absl::StatusOr<std::vector<std::optional<NodeFollower>>> ChooseFollowers(const PosingInput& input);

}  // namespace wayfix
