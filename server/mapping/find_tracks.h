#pragma once

#include "server/mapping/mapping_input.h"
#include "server/mapping/steps.h"

namespace wayfix {

// Matches the step's pairs and sets the tracks of `bundle`, which has the step's views in order.
absl::Status FindTracks(const MappingInput& input, const Step& step, Bundle& bundle);

}  // namespace wayfix
