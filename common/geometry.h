#pragma once

#include <numbers>

#include <opencv2/core.hpp>

namespace wayfix {

inline constexpr double kDegree = std::numbers::pi / 180;  // In radians.

// A rotation and a translation in metres. Variables are named `target_from_source`.
struct Rigid3 {
  cv::Matx33d rotation = cv::Matx33d::eye();
  cv::Vec3d translation;

  // The quaternion is (x, y, z, w), of any length but zero.
  static Rigid3 FromQuaternion(const cv::Vec4d& xyzw, const cv::Vec3d& translation);
  // A planar pose: a turn about z, counter-clockwise from x.
  static Rigid3 FromPlanar(double x_m, double y_m, double yaw_rad);

  // (x, y, z, w), of unit length, with w >= 0.
  cv::Vec4d Quaternion() const;

  Rigid3 Inverse() const { return {rotation.t(), -(rotation.t() * translation)}; }
  cv::Vec3d operator*(const cv::Vec3d& point) const { return rotation * point + translation; }
  Rigid3 operator*(const Rigid3& other) const {
    return {rotation * other.rotation, *this * other.translation};
  }
  bool operator==(const Rigid3&) const = default;
};

// The rotation about `axis_angle` by its length in radians.
cv::Matx33d RotationFromAxisAngle(const cv::Vec3d& axis_angle);

// The angle of the rotation from one to the other, in [0, pi].
double AngleBetween(const cv::Matx33d& a, const cv::Matx33d& b);

// Rows and columns are x, y, z in metres, then rotation about the map's x, y, z in radians, as in
// ROS's PoseWithCovariance.
struct UncertainPose {
  Rigid3 pose;
  cv::Matx66d covariance;

  // The pose of something fixed to this one. Doubt about the rotation moves it.
  UncertainPose operator*(const Rigid3& this_from_other) const;
};

}  // namespace wayfix
