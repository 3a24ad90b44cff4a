// An error-state extended Kalman filter over a robot's pose and its odometry's biases.
// docs/tracking.md gives its equations.
#pragma once

#include "common/geometry.h"
#include "server/belief/odometry_noise.h"

namespace wayfix {

// The motion that odometry reports from one frame to the next.
struct OdometryStep {
  double turn_rad() const { return AngleBetween(cv::Matx33d::eye(), before_from_after.rotation); }

  Rigid3 before_from_after;
  double path_m = 0;  // At least the length of the translation.
};

// A copyable value. Poses are map_from_base, in a map whose z is up.
class PoseFilter {
 public:
  PoseFilter(const UncertainPose& start, const OdometryNoise& noise);

  void Predict(const OdometryStep& step);
  // Widens the covariance for a motion of about this size that odometry did not report.
  void Blur(double sigma_m, double sigma_rad);
  // The square of the Mahalanobis distance from the prediction, with six degrees of freedom.
  double Surprise(const UncertainPose& measured) const;
  void Correct(const UncertainPose& measured);
  // Starts again from a pose, but keeps what is known of the biases.
  void MoveTo(const UncertainPose& measured);

  UncertainPose estimate() const;

 private:
  // The errors of position (0 to 2) and rotation (3 to 5), in the map's axes, and then the biases.
  enum Index { kYaw = 5, kDistanceBias, kTurnBias, kVeer, kSize };
  using Covariance = cv::Matx<double, kSize, kSize>;

  cv::Vec6d Innovation(const Rigid3& measured) const;

  OdometryNoise noise_;
  Rigid3 pose_;
  double distance_bias_ = 0;
  double turn_bias_ = 0;
  double veer_rad_per_m_ = 0;
  Covariance covariance_;
  // The covariance that successive measurements share, taken from the last one. Most of their error
  // is the map's own, so the estimate is never more certain than this, however many there are.
  cv::Matx66d shared_error_;
};

}  // namespace wayfix
