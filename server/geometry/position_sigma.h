#pragma once

#include <cmath>

#include "common/geometry.h"

namespace wayfix {

// The root of the expected squared error in position, in metres.
inline double PositionSigma(const UncertainPose& pose) {
  return std::sqrt(cv::trace(pose.covariance.get_minor<3, 3>(0, 0)));
}

}  // namespace wayfix
