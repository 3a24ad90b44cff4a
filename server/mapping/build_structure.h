#pragma once

#include "server/mapping/mapping_input.h"
#include "server/mapping/solved_view.h"

namespace wayfix {

// Solves the input's views, each of which IsMappable, that are not among the `kept` ones, which an
// earlier call solved, and adjusts their neighbours again. Returns an entry for every view of the
// input. The result does not depend on the threads that `for_each` uses.
absl::StatusOr<SolvedViews> BuildStructure(const MappingInput& input, SolvedViews kept);

}  // namespace wayfix
