#pragma once

#include <set>

#include "server/mapping/mapping_input.h"
#include "server/mapping/solved_view.h"

namespace wayfix {

// Solves the input's views that are not in `kept`, the result of an earlier call, and adjusts their
// neighbours again. Every view must satisfy IsMappable, and gets an entry in the result. Views of
// the `refreshed` passes are solved last, and move no other view. The result does not depend on the
// threads that `for_each` uses.
absl::StatusOr<SolvedViews> BuildStructure(const MappingInput& input, SolvedViews kept,
                                           const std::set<PassId>& refreshed = {});

}  // namespace wayfix
