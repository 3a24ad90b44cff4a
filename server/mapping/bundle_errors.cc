#include "server/mapping/bundle_errors.h"

#include <cmath>

#include "server/mapping/rotation_vector.h"

namespace wayfix {
namespace {

cv::Vec3d ShiftOf(const double* view) { return cv::Vec3d(view); }
cv::Vec3d TurnOf(const double* view) { return cv::Vec3d(view + 3); }

// Copies to an output of Ceres's, which is null for derivatives by unknowns that are held constant.
template <int kRows, int kColumns>
void CopyOut(const cv::Matx<double, kRows, kColumns>& jacobian, double* out) {
  if (out != nullptr) std::ranges::copy(jacobian.val, out);
}

// The matrix [a b; 0 d].
cv::Matx66d UpperBlocks(const cv::Matx33d& a, const cv::Matx33d& b, const cv::Matx33d& d) {
  cv::Matx66d blocks;
  for (int i = 0; i < 3; ++i) {
    for (int k = 0; k < 3; ++k) {
      blocks(i, k) = a(i, k);
      blocks(i, 3 + k) = b(i, k);
      blocks(3 + i, 3 + k) = d(i, k);
    }
  }
  return blocks;
}

}  // namespace

LineOfSight::LineOfSight(const InverseRangePoint& start, const Rigid3& given,
                         const cv::Vec2d& slope)
    : direction(start.direction),
      tangents(TangentBasis(start.direction)),
      baseline(start.origin - given.translation),
      ray_length(std::sqrt(1 + slope.dot(slope))) {}

cv::Vec3d LineOfSight::Offset(const double* view, const double* point) const {
  return direction + tangents * cv::Vec2d(point) + point[2] * (baseline - ShiftOf(view));
}

void LineOfSight::Chain(const cv::Vec3d& by_offset, const double* view, const double* point,
                        double* by_shift, double* by_point) const {
  CopyOut(-point[2] * by_offset, by_shift);
  CopyOut(tangents.t() * by_offset, by_point);
  by_point[2] = by_offset.dot(baseline - ShiftOf(view));
}

ReprojectionError::ReprojectionError(const InverseRangePoint& start, const Rigid3& given,
                                     const Ray& ray)
    : line_(start, given, ray.slope),
      normals_(cv::Matx23d(1, 0, -ray.slope[0], 0, 1, -ray.slope[1]) * given.rotation.t() *
               (line_.ray_length / ray.sigma)) {}

// Each error is exp(w) normal · offset / |offset|.
bool ReprojectionError::Evaluate(const double* const* unknowns, double* error,
                                 double** jacobians) const {
  const double* view = unknowns[0];
  const double* point = unknowns[1];
  const cv::Vec3d offset = line_.Offset(view, point);
  const double length = cv::norm(offset);
  const cv::Vec3d bearing = offset / length;
  const cv::Matx23d normals = normals_ * RotationFromAxisAngle(-TurnOf(view));
  CopyOut(normals * bearing, error);
  if (jacobians == nullptr) return true;

  const cv::Matx33d to_turn = LeftJacobian(TurnOf(view)).t();
  cv::Matx<double, 2, kViewUnknowns> by_view;
  cv::Matx<double, 2, kPointUnknowns> by_point;
  for (int k = 0; k < 2; ++k) {
    const cv::Vec3d normal(&normals(k, 0));
    line_.Chain((normal - error[k] * bearing) / length, view, point, &by_view(k, 0),
                &by_point(k, 0));
    CopyOut(to_turn * normal.cross(bearing), &by_view(k, 3));
  }
  CopyOut(by_view, jacobians[0]);
  CopyOut(by_point, jacobians[1]);
  return true;
}

InverseDepthError::InverseDepthError(const InverseRangePoint& start, const Rigid3& given,
                                     const Ray& ray)
    : line_(start, given, ray.slope),
      measured_(ray.inverse_depth),
      sigma_(ray.inverse_depth_sigma) {}

// The error is (scale · r · ray_length / |offset| - measured) / sigma.
bool InverseDepthError::Evaluate(const double* const* unknowns, double* error,
                                 double** jacobians) const {
  const double* view = unknowns[0];
  const double* point = unknowns[1];
  const double scale = unknowns[2][0];
  const cv::Vec3d offset = line_.Offset(view, point);
  const double gain = line_.ray_length / cv::norm(offset) / sigma_;
  error[0] = scale * point[2] * gain - measured_ / sigma_;
  if (jacobians == nullptr) return true;

  cv::Vec<double, kViewUnknowns> by_view;
  cv::Vec<double, kPointUnknowns> by_point;
  line_.Chain(-scale * point[2] * gain / offset.dot(offset) * offset, view, point, by_view.val,
              by_point.val);
  by_point[2] += scale * gain;
  CopyOut(by_view, jacobians[0]);
  CopyOut(by_point, jacobians[1]);
  if (jacobians[2] != nullptr) jacobians[2][0] = point[2] * gain;
  return true;
}

MotionError::MotionError(const Rigid3& first, const Rigid3& second, const ViewMotion& motion)
    : first_(first),
      second_(second),
      measured_(motion.first_from_second.pose),
      step_(motion.odometry.value_or(OdometryLeg{})) {
  cv::Vec6d variances;
  cv::eigen(motion.first_from_second.covariance, variances, whiten_);
  for (int i = 0; i < kViewUnknowns; ++i) {
    for (int k = 0; k < kViewUnknowns; ++k) whiten_(i, k) /= std::sqrt(variances[i]);
  }
}

// Before it is whitened, the error is a shift and then a rotation vector, in the first camera's
// axes, as the measurement's covariance is.
bool MotionError::Evaluate(const double* const* unknowns, double* error, double** jacobians) const {
  const double* first = unknowns[0];
  const double* second = unknowns[1];
  const OdometryBias bias(unknowns[2]);
  const cv::Matx33d to_first = (RotationFromAxisAngle(TurnOf(first)) * first_.rotation).t();
  const cv::Vec3d baseline =
      (second_.translation - first_.translation) + (ShiftOf(second) - ShiftOf(first));
  const cv::Vec3d moved = to_first * baseline;
  const cv::Vec3d left_over = RotationVectorOf(to_first * RotationFromAxisAngle(TurnOf(second)) *
                                               second_.rotation * measured_.rotation.t());
  // The error is linear in the bias.
  cv::Matx<double, kViewUnknowns, OdometryBias::channels> by_bias;
  cv::Vec6d unbiased;
  for (int i = 0; i < 3; ++i) {
    unbiased[i] = moved[i] - measured_.translation[i];
    unbiased[3 + i] = left_over[i];
    by_bias(i, 0) = moved[i];
    by_bias(3 + i, 1) = step_.up[i] * step_.travelled_m;
    by_bias(3 + i, 2) = step_.up[i] * step_.turn_rad;
  }
  CopyOut(whiten_ * (unbiased + by_bias * bias), error);
  if (jacobians == nullptr) return true;

  const cv::Matx33d by_shift = (1 + bias[0]) * to_first;
  const cv::Matx33d by_turn = LeftJacobian(left_over).inv() * to_first;
  const cv::Matx33d of_first = LeftJacobian(TurnOf(first));
  CopyOut(whiten_ * UpperBlocks(-by_shift, by_shift * CrossMatrix(baseline) * of_first,
                                -by_turn * of_first),
          jacobians[0]);
  CopyOut(whiten_ * UpperBlocks(by_shift, {}, by_turn * LeftJacobian(TurnOf(second))),
          jacobians[1]);
  CopyOut(whiten_ * by_bias, jacobians[2]);
  return true;
}

}  // namespace wayfix
