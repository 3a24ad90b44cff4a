#pragma once

#include <map>

#include "server/posing/solve_poses.h"
#include "server/training/train.h"

namespace wayfix {

struct FoundViewPoses {
  SolvedPoses solved;
  std::map<ViewId, PartId> features;  // For TrainingInput::features.
};

// Solves the poses of the input's calibrated views that have none, whether or not they have a
// place. If no view has a pose, it makes a frame, unless `may_make_frame` forbids that.
absl::StatusOr<FoundViewPoses> FindViewPoses(const TrainingInput& input, bool may_make_frame);

}  // namespace wayfix
