#pragma once

#include <absl/status/status.h>

#include "client/sim/route.h"
#include "common/camera.h"

namespace wayfix::client::sim {

// A distortion-free camera, and where it sits on the robot. The robot's base is on the floor, with
// x forward, y left and z up.
struct CameraMount {
  cv::Size size = {320, 240};
  double horizontal_fov_deg = 75;
  double height_m = 1.1;
  // To the left of straight ahead: 180 is a rear camera.
  double yaw_deg = 0;
  // Clockwise about the optical axis, seen from behind the camera.
  double roll_deg = 0;
  // Along the camera's own x axis.
  double right_m = 0;

  absl::Status Validate() const;

  Pinhole Intrinsics() const;
  Rigid3 BaseFromCamera() const;
  Rigid3 MapFromCamera(const Waypoint& robot) const;
  // The other half of a rectified stereo pair.
  CameraMount RightCamera(double baseline_m) const;
};

}  // namespace wayfix::client::sim
