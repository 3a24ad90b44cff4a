#pragma once

#include <set>

#include "server/mapping/mapping_input.h"
#include "server/mapping/solved_view.h"

namespace wayfix {

// Solves the input's views, each of which IsMappable, that are not among the `kept` ones, which an
// earlier call solved, and adjusts their neighbours again. Returns an entry for every view of the
// input. The result does not depend on the threads that `for_each` uses. Views of the
// `refreshed` passes are solved last, and move no view that was solved before them.
absl::StatusOr<SolvedViews> BuildStructure(const MappingInput& input, SolvedViews kept,
                                           const std::set<PassId>& refreshed = {});

}  // namespace wayfix
