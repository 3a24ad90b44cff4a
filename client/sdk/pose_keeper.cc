#include "client/sdk/pose_keeper.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <iterator>

#include "common/status.h"

namespace wayfix::client {
namespace {

using namespace std::chrono_literals;
using Covariance = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;
using BiasEffects = Eigen::Matrix<double, 6, 3>;
using Seconds = std::chrono::duration<double>;

// Readings are kept for results that come late: far longer than a connection may owe one.
constexpr auto kHistory = 30s;
constexpr std::size_t kMostReadings = 10'000;
// Odometry that is silent for longer has stopped, and nothing is interpolated across the gap.
constexpr auto kLongestGap = 2s;
// Readings may overtake each other by this much on their way here.
constexpr auto kLongestDisorder = 1s;
// A step is a reset if it exceeds both a leap, which allows for uneven time stamps, and what a
// robot could drive or turn in that time.
constexpr double kLeapM = 0.25;
constexpr double kLeapRad = 0.5;
constexpr double kSpeedGainMps = 3;
constexpr double kFastestTurnRadPerS = 6;

Eigen::Quaterniond Orientation(const v1::Pose& pose) {
  const v1::Quaternion& q = pose.orientation();
  return pose.has_orientation() ? Eigen::Quaterniond(q.w(), q.x(), q.y(), q.z())
                                : Eigen::Quaterniond::Identity();
}

Eigen::Vector3d Position(const v1::Pose& pose) {
  return {pose.position().x(), pose.position().y(), pose.position().z()};
}

Eigen::Isometry3d Transform(const v1::Pose& pose) {
  return Eigen::Translation3d(Position(pose)) * Orientation(pose).normalized();
}

v1::Pose Message(const Eigen::Vector3d& position, const Eigen::Quaterniond& orientation) {
  v1::Pose pose;
  pose.mutable_position()->set_x(position.x());
  pose.mutable_position()->set_y(position.y());
  pose.mutable_position()->set_z(position.z());
  pose.mutable_orientation()->set_x(orientation.x());
  pose.mutable_orientation()->set_y(orientation.y());
  pose.mutable_orientation()->set_z(orientation.z());
  pose.mutable_orientation()->set_w(orientation.w());
  return pose;
}

v1::Pose Message(const Eigen::Isometry3d& transform) {
  return Message(transform.translation(), Eigen::Quaterniond(transform.linear()));
}

v1::Pose Interpolate(const v1::Pose& from, const v1::Pose& to, double share) {
  return Message((1 - share) * Position(from) + share * Position(to),
                 Orientation(from).normalized().slerp(share, Orientation(to).normalized()));
}

// Carries a pose's error along a step in the map's axes: a small turn r moves it by r x step.
Covariance Lever(const Eigen::Vector3d& step) {
  Covariance lever = Covariance::Identity();
  for (int axis = 0; axis < 3; ++axis) {
    lever.block<3, 1>(0, 3 + axis) = Eigen::Vector3d::Unit(axis).cross(step);
  }
  return lever;
}

// The prediction of a Kalman filter, P = F P F' + Q, where F is the lever. Q is the random walk
// integrated along the step, so that many short steps give what one long step does.
Covariance Predict(const Covariance& before, const Eigen::Vector3d& step, double turn_rad,
                   const v1::OdometryNoise& noise) {
  Covariance after = Lever(step) * before * Lever(step).transpose();

  const double position_variance = std::pow(noise.position_m(), 2) * step.norm();
  const double heading_variance =
      std::pow(noise.heading_rad(), 2) * step.norm() + std::pow(noise.turn_rad(), 2) * turn_rad;
  const Eigen::Vector3d sideways = Eigen::Vector3d::UnitZ().cross(step);
  after.diagonal().head<2>().array() += position_variance;
  after.topLeftCorner<3, 3>() += heading_variance / 3 * sideways * sideways.transpose();
  after.block<3, 1>(0, 5) += heading_variance / 2 * sideways;
  after.block<1, 3>(5, 0) += heading_variance / 2 * sideways.transpose();
  after(5, 5) += heading_variance;
  return (after + after.transpose()) / 2;
}

// The biases of distance, of turns and of veer act halfway along a step.
BiasEffects AddStep(const BiasEffects& before, const Eigen::Vector3d& step, double yaw_rad) {
  const Covariance half = Lever(step / 2);
  BiasEffects effects = half * before;
  effects.block<3, 1>(0, 0) += step;
  effects(5, 1) += yaw_rad;
  effects(5, 2) += step.norm();
  return half * effects;
}

// The server corrects odometry's biases, but here it is applied as it comes.
Covariance CovarianceOf(const BiasEffects& effects, const v1::OdometryNoise& noise) {
  const BiasEffects errors =
      effects * Eigen::Vector3d(noise.distance_bias(), noise.turn_bias(), noise.veer_rad_per_m())
                    .asDiagonal();
  return errors * errors.transpose();
}

absl::Status Validate(const v1::Pose& odom_from_base) {
  if (const Eigen::Vector3d at = Position(odom_from_base); !std::isfinite(at.norm())) {
    return InvalidArgument("the odometry's position is ({}, {}, {}); must be finite", at.x(),
                           at.y(), at.z());
  }
  if (const Eigen::Quaterniond q = Orientation(odom_from_base); !(std::abs(q.norm() - 1) <= 0.1)) {
    return InvalidArgument(
        "the odometry's orientation is ({}, {}, {}, {}); must be a unit quaternion", q.x(), q.y(),
        q.z(), q.w());
  }
  return absl::OkStatus();
}

}  // namespace

double LivePose::sigma_m() const {
  return std::sqrt(covariance[0] + covariance[7] + covariance[14]);
}

std::chrono::nanoseconds SinceEpoch(const google::protobuf::Timestamp& time) {
  // 140 years either way, so that the difference of two times cannot overflow.
  constexpr std::int64_t kFarthestS = 4'500'000'000;
  return std::chrono::seconds(std::clamp(time.seconds(), -kFarthestS, kFarthestS)) +
         std::chrono::nanoseconds(time.nanos());
}

void PoseKeeper::Configure(const v1::StreamStarted& started) { started_ = started; }

absl::Status PoseKeeper::AddOdometry(Time time, const v1::Pose& odom_from_base) {
  RETURN_IF_ERROR(Validate(odom_from_base));
  if (!readings_.empty()) {
    const Reading& last = readings_.back();
    if (time <= last.time && last.time - time <= kLongestDisorder) return absl::OkStatus();
    const double elapsed_s = std::max(Seconds(time - last.time).count(), 0.0);
    const double step_m = (Position(odom_from_base) - Position(last.odom_from_base)).norm();
    const double turn_rad =
        Orientation(odom_from_base).angularDistance(Orientation(last.odom_from_base));
    const bool reset = step_m > kLeapM + (speed_mps_ + kSpeedGainMps) * elapsed_s ||
                       turn_rad > kLeapRad + kFastestTurnRadPerS * elapsed_s;
    if (elapsed_s > 0) speed_mps_ = step_m / elapsed_s;
    if (reset) {
      ++resets_;
      pose_.reset();
    }
    if (reset || time < last.time) readings_.clear();
  }
  readings_.push_back({time, odom_from_base, next_serial_++});
  while (readings_.size() > kMostReadings || time - readings_.front().time > kHistory) {
    readings_.pop_front();
  }
  Advance(readings_.back());
  return absl::OkStatus();
}

bool PoseKeeper::Awaits(Time time) const {
  if (readings_.empty()) return false;
  return time > readings_.back().time && time - readings_.back().time <= kLongestGap;
}

std::optional<PoseKeeper::Mark> PoseKeeper::MarkFrame(const v1::Frame& frame) {
  const Time newest = readings_.empty() ? Time() : readings_.back().time;
  Time time = frame.has_capture_time() ? SinceEpoch(frame.capture_time()) : newest;
  if (frame.has_odom_from_base()) {
    // Without a clock, any step may have taken long enough.
    if (!frame.has_capture_time()) time += kLongestGap;
    // The server names the fault, in the frame's result.
    if (!Validate(frame.odom_from_base()).ok()) return std::nullopt;
    const bool is_spanned = !readings_.empty() && time >= readings_.front().time && time <= newest;
    if (!is_spanned) AddOdometry(time, frame.odom_from_base()).IgnoreError();
  }
  const auto next = std::ranges::upper_bound(readings_, time, {}, &Reading::time);
  if (next == readings_.begin()) return std::nullopt;
  const Reading& before = *std::prev(next);
  Mark mark{before.odom_from_base, before.serial + 1, resets_};
  if (frame.has_odom_from_base()) {
    mark.odom_from_base = frame.odom_from_base();
  } else if (time > before.time) {
    if (next == readings_.end() || next->time - before.time > kLongestGap) return std::nullopt;
    mark.odom_from_base = Interpolate(before.odom_from_base, next->odom_from_base,
                                      Seconds(time - before.time) / (next->time - before.time));
  }
  return mark;
}

void PoseKeeper::Apply(const v1::Result& result, const std::optional<Mark>& mark) {
  if (result.status() == v1::STATUS_SKIPPED || result.status() == v1::STATUS_BAD_FRAME) return;
  if (!mark) {
    const bool elsewhere =
        pose_ && result.status() == v1::STATUS_LOCALIZED && result.map() != pose_->map;
    if (elsewhere || !result.tracking().interruption().empty()) pose_.reset();
    return;
  }
  // Without all the odometry since its frame, a result says nothing about the present.
  if (mark->resets != resets_ || mark->next_reading < readings_.front().serial) return;
  pose_.reset();
  if (!result.has_tracked_pose() || result.tracked_pose_covariance_size() != 36) return;

  pose_ = LivePose{.map = result.map(),
                   .solved_frame = result.solved_frame(),
                   .time = readings_.back().time,
                   .map_from_base = result.tracked_pose(),
                   .map_from_odom = Message(Transform(result.tracked_pose()) *
                                            Transform(mark->odom_from_base).inverse())};
  std::ranges::copy(result.tracked_pose_covariance(), pose_->covariance.begin());
  odom_from_pose_ = mark->odom_from_base;
  bias_effects_ = {};
  for (std::size_t i = mark->next_reading - readings_.front().serial; i < readings_.size(); ++i) {
    Advance(readings_[i]);
  }
}

std::optional<v1::Resume> PoseKeeper::resume() const {
  if (!pose_) return std::nullopt;
  // The pose as carried on, since the server could not know how winding the way here was.
  v1::Resume resume;
  resume.set_map(pose_->map);
  *resume.mutable_map_from_base()->mutable_pose() = pose_->map_from_base;
  resume.mutable_map_from_base()->mutable_covariance()->Add(pose_->covariance.begin(),
                                                            pose_->covariance.end());
  *resume.mutable_odom_from_base() = odom_from_pose_;
  return resume;
}

void PoseKeeper::Advance(const Reading& reading) {
  if (!pose_) return;
  const Eigen::Isometry3d map_from_base =
      Transform(pose_->map_from_odom) * Transform(reading.odom_from_base);
  const Eigen::Vector3d step = map_from_base.translation() - Position(pose_->map_from_base);
  const Eigen::AngleAxisd turn(map_from_base.linear() *
                               Transform(pose_->map_from_base).linear().transpose());
  const v1::OdometryNoise& noise = started_.odometry_noise();
  Eigen::Map<Covariance> covariance(pose_->covariance.data());
  Eigen::Map<BiasEffects> effects(bias_effects_.data());
  // The biases' part does not accumulate as a random walk, so it is carried apart.
  covariance = Predict(covariance - CovarianceOf(effects, noise), step, turn.angle(), noise);
  effects = AddStep(effects, step, turn.angle() * turn.axis().z());
  covariance += CovarianceOf(effects, noise);
  pose_->time = reading.time;
  pose_->map_from_base = Message(map_from_base);
  odom_from_pose_ = reading.odom_from_base;
  if (pose_->sigma_m() > started_.max_sigma_m()) pose_.reset();
}

}  // namespace wayfix::client
