#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::client {

// The server's last tracked pose, carried on to the newest odometry.
struct LivePose {
  // The standard deviation of the position: the root of the sum of its three variances.
  double sigma_m() const;

  std::string map;
  // Wayfix made the map's frame itself, so no other localizer shares it.
  bool solved_frame = false;
  // Of the newest odometry, on the robot's clock.
  std::chrono::nanoseconds time{};
  v1::Pose map_from_base;
  // Laid out as in v1::GaussianPose.
  std::array<double, 36> covariance{};
  // map_from_base = map_from_odom * odom_from_base. Only a result changes it.
  v1::Pose map_from_odom;
};

// Dead reckoning from the last result. It has no clock, thread or lock; LiveClient supplies those.
class PoseKeeper {
 public:
  using Time = std::chrono::nanoseconds;

  // Ties a frame to the odometry, so that its result can be applied there however late it comes.
  struct Mark {
    v1::Pose odom_from_base;
    std::uint64_t next_reading = 0;  // The serial number of the first reading after the frame.
    std::uint64_t resets = 0;
  };

  // Takes the noise and the limit that the server works with.
  void Configure(const v1::StreamStarted& started);

  // A reading that is a little older than the newest is ignored, and one that is much older is a
  // jump of the clock. A step that no robot could make is a reset, which withdraws the pose.
  // InvalidArgument unless the position is finite and the orientation is a unit quaternion.
  absl::Status AddOdometry(Time time, const v1::Pose& odom_from_base);

  // Whether the odometry for `time` is still to come, and can be expected soon.
  bool Awaits(Time time) const;

  // Interpolates the odometry at the frame's capture time, or takes the newest if it has none.
  // A frame's own odometry is kept, and counts as a reading. Empty if there is none for that time.
  std::optional<Mark> MarkFrame(const v1::Frame& frame);

  // `mark` is that of the result's frame.
  void Apply(const v1::Result& result, const std::optional<Mark>& mark);

  // Empty before the first tracked pose, and from its withdrawal until the next.
  const std::optional<LivePose>& pose() const { return pose_; }
  // What lets a new stream go on from pose().
  std::optional<v1::Resume> resume() const;

 private:
  struct Reading {
    Time time{};
    v1::Pose odom_from_base;
    std::uint64_t serial = 0;
  };

  void Advance(const Reading& reading);

  v1::StreamStarted started_;
  std::deque<Reading> readings_;  // By time, since the last reset or jump of the clock.
  std::uint64_t next_serial_ = 0;
  std::uint64_t resets_ = 0;
  double speed_mps_ = 0;  // Over the last step.
  std::optional<LivePose> pose_;
  v1::Pose odom_from_pose_;  // The odometry that `pose_` has been carried to.
  // The derivatives of `pose_` by odometry's three biases, 6 x 3, since the last result.
  std::array<double, 18> bias_effects_{};
};

std::chrono::nanoseconds SinceEpoch(const google::protobuf::Timestamp& time);

}  // namespace wayfix::client
