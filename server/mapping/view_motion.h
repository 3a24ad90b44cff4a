#pragma once

#include <optional>

#include "common/geometry.h"

namespace wayfix {

// The quantities that the errors of one step of odometry are proportional to.
struct OdometryLeg {
  cv::Vec3d up;  // The odometry's z axis, in the camera that the step starts from.
  double travelled_m = 0;
  double turn_rad = 0;  // About `up`.
};

// The systematic errors of a pass's odometry: a share of each distance, radians of heading for each
// metre, and a share of each turn.
using OdometryBias = cv::Vec3d;

// A measurement of where one view lies from another. Views are named by their index.
struct ViewMotion {
  int first = 0;
  int second = 0;
  UncertainPose first_from_second;      // The covariance is along the first camera's axes.
  std::optional<OdometryLeg> odometry;  // Absent if pictures measured it.
};

}  // namespace wayfix
