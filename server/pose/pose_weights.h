#pragma once

#include <numeric>

#include "server/pose/pose_cues.h"

namespace wayfix {

// A logistic model over the cues, in their order. docs/pose.md names the data that it was fitted
// on.
inline constexpr PoseCues kPoseWeights = {-9.25F, 1.52F, 6.38F, -8.64F, 1.01F, 7.12F, 0.26F};

inline double PoseLogOdds(const PoseCues& cues) {
  return std::inner_product(cues.begin(), cues.end(), kPoseWeights.begin(), 0.0);
}

}  // namespace wayfix
