#pragma once

#include <map>

#include "server/map/pass_solution.h"
#include "server/posing/posing_input.h"

namespace wayfix {

struct SolvedPoses {
  std::map<ViewId, Rigid3> map_from_camera;  // Of the views that got one.
  bool made_frame = false;                // There was no anchor, so these poses define a new frame.
  std::map<PassId, PassSolution> passes;  // For each pass that had a view without a pose.
};

// Finds poses for the input's views that have none. The result does not depend on the threads that
// `for_each` uses.
absl::StatusOr<SolvedPoses> SolvePoses(const PosingInput& input);

}  // namespace wayfix
