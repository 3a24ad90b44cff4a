#pragma once

#include <numeric>

#include "server/pose/pose_cues.h"

namespace wayfix {

// A logistic model over the cues, in their order.
inline constexpr PoseCues kProvisionalPoseWeights = {-10.4, 1.5, 8, -8, 0.5, 3, 1.8};

inline double ProvisionalPoseLogOdds(const PoseCues& cues) {
  return std::inner_product(cues.begin(), cues.end(), kProvisionalPoseWeights.begin(), 0.0);
}

}  // namespace wayfix
