#pragma once

#include "server/mapping/bundle.h"
#include "server/mapping/mapping_input.h"
#include "server/mapping/solved_view.h"

namespace wayfix {

// Triangulates every track of an adjusted bundle. For each view that is not fixed, writes its
// points and puts what was found into `solved`, which holds the fixed views already.
absl::Status MakeKeyframes(const MappingInput& input, Bundle bundle, SolvedViews& solved);

}  // namespace wayfix
