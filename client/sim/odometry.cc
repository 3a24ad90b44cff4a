#include "client/sim/odometry.h"

#include <cmath>
#include <numbers>

namespace wayfix::client::sim {
namespace {

// Keeps these numbers apart from those that the renderer draws from the same seed.
constexpr uint64_t kOdometryStream = 0x0d0;

// The largest steady errors.
constexpr float kScaleError = 0.02;
constexpr float kVeerRadPerM = 0.004;
// Standard deviations of the random walk, after one metre or one radian.
constexpr double kPositionWalkM = 0.01;
constexpr double kHeadingWalkRad = 0.004;
constexpr double kTurnWalkRad = 0.01;

// From half of `largest` to all of it, of either sign, so that no seed has perfect wheels.
double Bias(Random& random, float largest) {
  const double size = random.Uniform(largest / 2, largest);
  return random.Chance(0.5) ? size : -size;
}

// By the Box-Muller transform.
double Normal(Random& random, double deviation) {
  const double radius = std::sqrt(-2 * std::log(1.0 - random.Uniform(0, 1)));
  return deviation * radius * std::cos(2 * std::numbers::pi * random.Uniform(0, 1));
}

}  // namespace

WheelOdometry::WheelOdometry(uint64_t seed)
    : random_(seed, kOdometryStream),
      distance_scale_(1 + Bias(random_, kScaleError)),
      turn_scale_(1 + Bias(random_, kScaleError)),
      veer_rad_per_m_(Bias(random_, kVeerRadPerM)) {}

Rigid3 WheelOdometry::MoveTo(const Rigid3& map_from_base) {
  if (map_from_last_) {
    const Rigid3 step = map_from_last_->Inverse() * map_from_base;
    const double distance_m = cv::norm(step.translation);
    const double turn_rad = std::atan2(step.rotation(1, 0), step.rotation(0, 0));
    const double position_sigma_m = kPositionWalkM * std::sqrt(distance_m);
    const double heading_sigma_rad = std::hypot(kHeadingWalkRad * std::sqrt(distance_m),
                                                kTurnWalkRad * std::sqrt(std::abs(turn_rad)));
    const double x = distance_scale_ * step.translation[0] + Normal(random_, position_sigma_m);
    const double y = distance_scale_ * step.translation[1] + Normal(random_, position_sigma_m);
    const double yaw =
        turn_scale_ * turn_rad + veer_rad_per_m_ * distance_m + Normal(random_, heading_sigma_rad);
    odom_from_base_ = odom_from_base_ * Rigid3::FromPlanar(x, y, yaw);
  }
  map_from_last_ = map_from_base;
  return odom_from_base_;
}

}  // namespace wayfix::client::sim
