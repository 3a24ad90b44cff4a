#pragma once

#include "server/mapping/mapping_input.h"

namespace wayfix {

// A frame that people and planners can use, for the input's views, which are posed in any other:
// `upright_from_posed`. Its z is up, by odometry or else by the way that the camera was held and
// moved, and by the floors and walls in its depth. Its origin lies under the first view, and its x
// is the way that view looks. z is 0 on the floor if depth shows one, and otherwise where the
// odometry has it, or at the first view.
absl::StatusOr<Rigid3> FindUprightFrame(const MappingInput& input);

}  // namespace wayfix
