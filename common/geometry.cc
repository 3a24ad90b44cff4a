#include "common/geometry.h"

#include <algorithm>
#include <cmath>

#include <opencv2/core/quaternion.hpp>

namespace wayfix {

Rigid3 Rigid3::FromQuaternion(const cv::Vec4d& xyzw, const cv::Vec3d& translation) {
  return {cv::Quatd(xyzw[3], xyzw[0], xyzw[1], xyzw[2]).toRotMat3x3(), translation};
}

Rigid3 Rigid3::FromPlanar(double x_m, double y_m, double yaw_rad) {
  return {RotationFromAxisAngle({0, 0, yaw_rad}), {x_m, y_m, 0}};
}

cv::Vec4d Rigid3::Quaternion() const {
  const cv::Quatd q = cv::Quatd::createFromRotMat(rotation).normalize();
  return cv::Vec4d(q.x, q.y, q.z, q.w) * (q.w < 0 ? -1.0 : 1.0);
}

cv::Matx33d RotationFromAxisAngle(const cv::Vec3d& axis_angle) {
  const double angle = cv::norm(axis_angle);
  if (angle < 1e-12) return cv::Matx33d::eye();
  return cv::Quatd::createFromAngleAxis(angle, axis_angle / angle).toRotMat3x3();
}

double AngleBetween(const cv::Matx33d& a, const cv::Matx33d& b) {
  return std::acos(std::clamp((cv::trace(a.t() * b) - 1) / 2, -1.0, 1.0));
}

UncertainPose UncertainPose::operator*(const Rigid3& this_from_other) const {
  const cv::Vec3d lever = pose.rotation * this_from_other.translation;
  cv::Matx66d jacobian = cv::Matx66d::eye();
  for (int axis = 0; axis < 3; ++axis) {
    cv::Vec3d turn;
    turn[axis] = 1;
    const cv::Vec3d shift = turn.cross(lever);
    for (int row = 0; row < 3; ++row) jacobian(row, 3 + axis) = shift[row];
  }
  return {pose * this_from_other, jacobian * covariance * jacobian.t()};
}

}  // namespace wayfix
