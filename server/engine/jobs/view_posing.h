#pragma once

#include <map>

#include "server/engine/jobs/model_building.h"

namespace wayfix {

struct PosingOutcome {
  bool stored = true;  // False if an edit has overtaken the work, which must then be done again.
  std::map<ViewId, PartId> features;  // For TrainingInput::features.
};

// Solves poses for the views of `layout` that need one, and stores them, with what was found of
// each pass. Views that get a pose inside an outline or a cell get its place. `previous` is the
// model to reuse, or null.
absl::StatusOr<PosingOutcome> PoseViews(const BuildContext& context, const LayoutEdit& layout,
                                        const Manifest* previous);

}  // namespace wayfix
