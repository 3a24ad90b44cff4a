#include "server/mapping/rotation_vector.h"

#include <algorithm>
#include <cmath>

namespace wayfix {

cv::Vec3d RotationVectorOf(const cv::Matx33d& rotation) {
  const cv::Vec4d xyzw = Rigid3{.rotation = rotation}.Quaternion();
  const cv::Vec3d axis(xyzw.val);
  return 2 * std::atan2(cv::norm(axis), xyzw[3]) * cv::normalize(axis);
}

cv::Matx33d LeftJacobian(const cv::Vec3d& turn) {
  // Below this angle the two coefficients no longer change, and rounding would spoil them.
  constexpr double kLeastRad = 1e-4;
  const double angle = std::max(cv::norm(turn), kLeastRad);
  const cv::Matx33d cross = CrossMatrix(turn);
  return cv::Matx33d::eye() + (1 - std::cos(angle)) / (angle * angle) * cross +
         (angle - std::sin(angle)) / (angle * angle * angle) * (cross * cross);
}

}  // namespace wayfix
