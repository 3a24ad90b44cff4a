// Rotation vectors, and their derivatives. RotationFromAxisAngle is their exponential.
#pragma once

#include "common/geometry.h"

namespace wayfix {

// The rotation's axis, times its angle in [0, pi].
cv::Vec3d RotationVectorOf(const cv::Matx33d& rotation);

// The matrix that takes b to a × b.
inline cv::Matx33d CrossMatrix(const cv::Vec3d& a) {
  return {0, -a[2], a[1], a[2], 0, -a[0], -a[1], a[0], 0};
}

// The left Jacobian J of the rotations: exp(turn + d) = exp(J d) exp(turn), for a small d.
cv::Matx33d LeftJacobian(const cv::Vec3d& turn);

}  // namespace wayfix
