#pragma once

#include <numeric>

#include "server/pose/pose_cues.h"

namespace wayfix {

// A logistic model over the cues, in their order.
inline constexpr PoseCues kProvisionalPoseWeights = {-7.5, 2, 0, 0, 3, 0, -1, 3, 0, 3, 2};

inline double ProvisionalPoseLogOdds(const PoseCues& cues) {
  return std::inner_product(cues.begin(), cues.end(), kProvisionalPoseWeights.begin(), 0.0);
}

}  // namespace wayfix
