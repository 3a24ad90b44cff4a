#include "server/posing/odometry_motion.h"

#include <algorithm>
#include <cmath>

namespace wayfix {

ViewMotion MotionByOdometry(int first, const Rigid3& odom_from_first, int second,
                            const Rigid3& odom_from_second, const OdometryDrift& noise) {
  // A camera shakes even when it stands or turns on the spot, so every step has at least the noise
  // of this distance.
  constexpr double kLeastM = 0.1;
  const Rigid3 first_from_second = odom_from_first.Inverse() * odom_from_second;
  const cv::Matx33d turn = odom_from_second.rotation * odom_from_first.rotation.t();
  const OdometryLeg step{.up = odom_from_first.rotation.t() * cv::Vec3d(0, 0, 1),
                         .travelled_m = cv::norm(first_from_second.translation),
                         .turn_rad = std::atan2(turn(1, 0) - turn(0, 1), turn(0, 0) + turn(1, 1))};

  const double metres = std::max(step.travelled_m, kLeastM);
  const double heading = std::pow(noise.heading_rad, 2) * metres +
                         std::pow(noise.heading_after_turn_rad, 2) * std::abs(step.turn_rad);
  const double tilt = std::pow(noise.tilt_rad, 2) * metres;
  cv::Matx66d covariance;
  for (int i = 0; i < 3; ++i) {
    covariance(i, i) = std::pow(noise.position_m, 2) * metres;
    for (int k = 0; k < 3; ++k) {
      covariance(3 + i, 3 + k) = (i == k ? tilt : 0) + (heading - tilt) * step.up[i] * step.up[k];
    }
  }
  return {first, second, {first_from_second, covariance}, step};
}

}  // namespace wayfix
