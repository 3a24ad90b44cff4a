#include "server/belief/pose_filter.h"

#include <cmath>

namespace wayfix {
namespace {

// The biases' random walk in one metre, as a share of their prior standard deviation. They change
// with the floor and the load, by about one such deviation in 2.5 km.
constexpr double kBiasDrift = 0.02;

double Square(double value) { return value * value; }

cv::Vec3d AxisAngleOf(const cv::Matx33d& rotation) {
  const cv::Vec4d xyzw = Rigid3{.rotation = rotation}.Quaternion();
  const cv::Vec3d axis(xyzw[0], xyzw[1], xyzw[2]);
  const double sine = cv::norm(axis);
  return sine > 0 ? axis * (2 * std::atan2(sine, xyzw[3]) / sine) : axis;
}

// Rounding makes a long product of rotations drift from being a rotation.
Rigid3 Normalized(const Rigid3& pose) {
  return Rigid3::FromQuaternion(pose.Quaternion(), pose.translation);
}

}  // namespace

PoseFilter::PoseFilter(const UncertainPose& start, const OdometryNoise& noise) : noise_(noise) {
  covariance_(kDistanceBias, kDistanceBias) = Square(noise.distance_bias);
  covariance_(kTurnBias, kTurnBias) = Square(noise.turn_bias);
  covariance_(kVeer, kVeer) = Square(noise.veer_rad_per_m);
  MoveTo(start);
}

void PoseFilter::MoveTo(const UncertainPose& measured) {
  pose_ = measured.pose;
  // Half of the covariance is the filter's and half is the shared error, so that the estimate
  // starts exactly as certain as the measurement.
  shared_error_ = 0.5 * measured.covariance;
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < kSize; ++column) {
      covariance_(row, column) = covariance_(column, row) =
          column < 6 ? shared_error_(row, column) : 0;
    }
  }
}

void PoseFilter::Predict(const OdometryStep& step) {
  const cv::Vec3d shift = pose_.rotation * step.before_from_after.translation;
  const double turn = (pose_.rotation * AxisAngleOf(step.before_from_after.rotation))[2];
  const double extra_turn = turn_bias_ * turn + veer_rad_per_m_ * step.path_m;
  // The bias in heading builds up along the step, so on average half of it turns the translation.
  const cv::Vec3d moved =
      (1 + distance_bias_) * (RotationFromAxisAngle({0, 0, extra_turn / 2}) * shift);
  pose_ = Normalized(
      {RotationFromAxisAngle({0, 0, extra_turn}) * pose_.rotation * step.before_from_after.rotation,
       pose_.translation + moved});

  // The derivative of the state by a turn that is spread along the step.
  cv::Vec<double, kSize> by_turn(-moved[1] / 2, moved[0] / 2, 0, 0, 0, 1, 0, 0, 0);
  Covariance jacobian = Covariance::eye();
  for (int axis = 0; axis < 3; ++axis) {
    const cv::Vec3d swung = cv::Vec3d(cv::Matx33d::eye().col(axis).val).cross(moved);
    for (int row = 0; row < 3; ++row) jacobian(row, 3 + axis) = swung[row];
    jacobian(axis, kDistanceBias) = shift[axis];
  }
  for (int row = 0; row <= kYaw; ++row) {
    jacobian(row, kTurnBias) = by_turn[row] * turn;
    jacobian(row, kVeer) = by_turn[row] * step.path_m;
  }

  const double turn_variance =
      Square(noise_.heading_rad) * step.path_m + Square(noise_.turn_rad) * std::abs(turn);
  const double position = Square(noise_.position_m) * step.path_m;
  // Wheel odometry does not measure a ramp, but the floor keeps a robot from tilting far.
  const double tilt = Square(noise_.heading_rad / 2) * step.path_m;
  const double drift = Square(kBiasDrift) * step.path_m;
  covariance_ =
      jacobian * covariance_ * jacobian.t() + turn_variance * (by_turn * by_turn.t()) +
      Covariance::diag({position, position, position, tilt, tilt, 0,
                        drift * Square(noise_.distance_bias), drift * Square(noise_.turn_bias),
                        drift * Square(noise_.veer_rad_per_m)});
}

void PoseFilter::Blur(double sigma_m, double sigma_rad) {
  covariance_(0, 0) += Square(sigma_m);
  covariance_(1, 1) += Square(sigma_m);
  covariance_(kYaw, kYaw) += Square(sigma_rad);
}

cv::Vec6d PoseFilter::Innovation(const Rigid3& measured) const {
  const cv::Vec3d shift = measured.translation - pose_.translation;
  const cv::Vec3d turn = AxisAngleOf(measured.rotation * pose_.rotation.t());
  return {shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]};
}

double PoseFilter::Surprise(const UncertainPose& measured) const {
  const cv::Vec6d innovation = Innovation(measured.pose);
  return innovation.dot((estimate().covariance + measured.covariance).solve(innovation));
}

void PoseFilter::Correct(const UncertainPose& measured) {
  const cv::Matx<double, kSize, 6> cross = covariance_.get_minor<kSize, 6>(0, 0);
  const cv::Matx<double, kSize, 6> gain =
      cross * (covariance_.get_minor<6, 6>(0, 0) + measured.covariance).inv(cv::DECOMP_CHOLESKY);
  const cv::Vec<double, kSize> change = gain * Innovation(measured.pose);
  // This is not one braced assignment, for which GCC 12 writes the product over its own factor.
  const cv::Matx33d turned =
      RotationFromAxisAngle({change[3], change[4], change[kYaw]}) * pose_.rotation;
  pose_.rotation = turned;
  pose_.translation += cv::Vec3d(change[0], change[1], change[2]);
  distance_bias_ += change[kDistanceBias];
  turn_bias_ += change[kTurnBias];
  veer_rad_per_m_ += change[kVeer];
  covariance_ -= gain * cross.t();
  covariance_ = 0.5 * (covariance_ + covariance_.t());
  shared_error_ = 0.5 * measured.covariance;
}

UncertainPose PoseFilter::estimate() const {
  return {pose_, covariance_.get_minor<6, 6>(0, 0) + shared_error_};
}

}  // namespace wayfix
