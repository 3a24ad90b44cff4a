#include "server/belief/tracker.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "server/geometry/position_sigma.h"

namespace wayfix {
namespace {

// χ² with six degrees of freedom exceeds this once in a thousand times.
constexpr double kGate = 22.46;
// Where two passes of a survey meet, the map itself may jump by about this much.
constexpr double kSeamM = 0.08;
constexpr double kSeamRad = 0.025;
// A track of this many consistent poses is confirmed, and a single outlier cannot replace it.
constexpr int kConvincingPoses = 3;
// Stamps of frames and of odometry, and of two cameras, may be out of step by this much.
constexpr double kStampSlackS = 0.1;
constexpr double kClockJumpS = 1;
// Between two frames a robot seldom drives further than this many times the straight line.
constexpr double kMostDetour = 3;
constexpr double kTurnRateRadS = 1;
// Travel is counted in steps of at least this, in metres or radians, so that the jitter of a parked
// robot's odometry does not add up to a drive.
constexpr double kLeastStride = 0.1;

}  // namespace

void Tracker::Track::Advance(const OdometryStep& step) {
  filter.Predict(step);
  uncounted = uncounted * step.before_from_after;
  const cv::Vec2d stride(cv::norm(uncounted.translation), OdometryStep{uncounted}.turn_rad());
  if (cv::norm(stride) < kLeastStride) return;
  travelled += stride;
  uncounted = {};
}

bool Tracker::Track::Expects(const UncertainPose& measured) const {
  const cv::Vec6d seam(kSeamM, kSeamM, kSeamM, kSeamRad, kSeamRad, kSeamRad);
  return filter.Surprise({measured.pose, measured.covariance + cv::Matx66d::diag(seam.mul(seam))}) <
         kGate;
}

void Tracker::Track::Absorb(const UncertainPose& measured) {
  filter.Correct(measured);
  poses = std::min(poses + 1, kConvincingPoses);
  confirmed = travelled;
}

Tracker::Tracker(const UncertainPose& map_from_base, const Rigid3& odom_from_base,
                 const TrackerOptions& options)
    : track_({.filter = {map_from_base, options.noise}}), odom_from_base_(odom_from_base) {}

std::optional<OdometryStep> Tracker::Advance(const Rigid3& odom_from_base,
                                             std::optional<Timestamp> capture_time,
                                             const TrackerOptions& options) {
  const std::optional<Rigid3> before = std::exchange(odom_from_base_, odom_from_base);
  const std::optional<Timestamp> earlier = std::exchange(capture_time_, capture_time);
  if (!before) return std::nullopt;
  OdometryStep step{before->Inverse() * odom_from_base};
  const double straight_m = step.path_m = cv::norm(step.before_from_after.translation);

  if (earlier && capture_time) {
    const double signed_s = std::chrono::duration<double>(*capture_time - *earlier).count();
    const double seconds = std::abs(signed_s) + kStampSlackS;
    if (signed_s < -kClockJumpS) {
      interruption_ = "the robot's clock jumped back; odometry carries the pose on";
    } else if (straight_m > options.max_speed_m_s * seconds) {
      interruption_ = "odometry jumped, as when it is reset; the pose goes on from where it was";
      challenger_.reset();
      if (track_) track_->filter.Blur(speed_m_s_ * seconds, kTurnRateRadS * seconds);
      return std::nullopt;
    } else {
      step.path_m = std::clamp(speed_m_s_ * signed_s, straight_m, kMostDetour * straight_m);
      speed_m_s_ = straight_m / std::max(kStampSlackS, std::abs(signed_s));
    }
  }
  if (track_) track_->Advance(step);
  if (challenger_) challenger_->Advance(step);
  return step;
}

bool Tracker::Expects(const UncertainPose& map_from_base) const {
  return track_ && track_->Expects(map_from_base);
}

bool Tracker::Absorb(const UncertainPose& map_from_base, const TrackerOptions& options) {
  if (Expects(map_from_base)) {
    track_->Absorb(map_from_base);
    challenger_.reset();
    return true;
  }
  if (challenger_ && challenger_->Expects(map_from_base)) {
    challenger_->Absorb(map_from_base);
  } else {
    challenger_ = {.filter = track_ ? track_->filter : PoseFilter(map_from_base, options.noise)};
    challenger_->filter.MoveTo(map_from_base);
  }
  if (track_ && pose(options)) {
    if (challenger_->poses < track_->poses) return false;
    interruption_ =
        "the pictures contradict odometry, as when the robot is carried or its wheels slip; the "
        "pose starts again from them";
  }
  track_ = std::exchange(challenger_, std::nullopt);
  return true;
}

void Tracker::Interrupt(std::string_view why) {
  if (track_) interruption_ = why;
  track_.reset();
  challenger_.reset();
}

std::optional<TrackedPose> Tracker::pose(const TrackerOptions& options) const {
  if (!track_) return std::nullopt;
  const UncertainPose estimate = track_->filter.estimate();
  // The comparison is written so that NaN fails it.
  if (!(PositionSigma(estimate) <= options.max_sigma_m)) return std::nullopt;
  return TrackedPose{.map_from_base = estimate,
                     .map_from_odom = estimate.pose * odom_from_base_->Inverse(),
                     .confirmed_m = track_->confirmed[0],
                     .confirmed_rad = track_->confirmed[1]};
}

}  // namespace wayfix
