#pragma once

#include "server/mapping/mapping_input.h"

namespace wayfix {

// Returns `upright_from_posed`, which takes the frame of the input's poses to one that people and
// planners can use. Its z is up, by odometry or else by how the camera was held and moved and by
// the floors and walls in its depth. Its origin lies under the first view, and its x is the way
// that view looks. z is 0 on the floor if depth shows one, and otherwise where the odometry has it,
// or at the first view.
absl::StatusOr<Rigid3> FindUprightFrame(const MappingInput& input);

}  // namespace wayfix
