#pragma once

#include <optional>
#include <span>

#include "common/geometry.h"

namespace wayfix::client {

// One camera pose, as Wayfix gave it and as it was recorded.
struct PosePair {
  Rigid3 map_from_camera;
  Rigid3 truth_from_camera;
};

// The rigid map_from_truth that best fits most of the pairs, so that wrong poses stay wrong. No
// scale is fitted, since an error of scale is an error. Empty with fewer than three pairs, which
// would fit too well to say anything.
std::optional<Rigid3> AlignTruth(std::span<const PosePair> pairs);

}  // namespace wayfix::client
