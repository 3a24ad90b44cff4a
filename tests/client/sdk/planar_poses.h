#pragma once

#include <chrono>
#include <cmath>

#include "wayfix/v1/frame.pb.h"
#include "wayfix/v1/result.pb.h"

namespace wayfix::testing {

inline v1::Pose PlanarPose(double x_m, double y_m, double yaw_rad) {
  v1::Pose pose;
  pose.mutable_position()->set_x(x_m);
  pose.mutable_position()->set_y(y_m);
  pose.mutable_orientation()->set_z(std::sin(yaw_rad / 2));
  pose.mutable_orientation()->set_w(std::cos(yaw_rad / 2));
  return pose;
}

inline v1::Frame FrameAt(std::chrono::milliseconds time) {
  v1::Frame frame;
  frame.mutable_capture_time()->set_seconds(time.count() / 1000);
  frame.mutable_capture_time()->set_nanos(static_cast<int>(time.count() % 1000) * 1'000'000);
  return frame;
}

// A fix in the map "upstairs", with an exact tracked pose.
inline v1::Result TrackedAt(double x_m, double y_m, double yaw_rad) {
  v1::Result result;
  result.set_status(v1::STATUS_LOCALIZED);
  result.set_map("upstairs");
  *result.mutable_tracked_pose() = PlanarPose(x_m, y_m, yaw_rad);
  result.mutable_tracked_pose_covariance()->Resize(36, 0);
  return result;
}

}  // namespace wayfix::testing
