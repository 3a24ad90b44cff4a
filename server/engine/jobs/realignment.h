#pragma once

#include <optional>

#include "server/engine/jobs/model_building.h"

namespace wayfix {

struct Realignment {
  Rigid3 new_from_old;
  // The new survey's, without places: each cell gets the one that lay there. None moves the old.
  std::optional<Grid> grid;
};

// Moves views, outlines, grid and landmarks, and swaps in a model of the moved views, in one change
// set. Earlier models are dropped, since their poses belong to the old frame.
absl::StatusOr<TrainingOutcome> RealignMap(const BuildContext& context,
                                           const Realignment& realignment);

}  // namespace wayfix
