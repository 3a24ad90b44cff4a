// Tracks a robot's pose from frame to frame by fusing verified poses with odometry, and notices
// when the two disagree.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "common/frame.h"
#include "common/parameters.h"
#include "server/belief/pose_filter.h"

namespace wayfix {

struct TrackerOptions {
  void ReadFrom(ParameterReader& reader) {
    reader.Read("tracking_max_sigma_m", max_sigma_m, 0.01, 1000);
    reader.Read("tracking_max_speed_m_s", max_speed_m_s, 0.1, 100);
  }

  OdometryNoise noise;
  // A tracked pose whose position is less certain than this is withdrawn.
  double max_sigma_m = 3;
  // Odometry that moves faster than this has been reset.
  double max_speed_m_s = 10;
};

struct TrackedPose {
  UncertainPose map_from_base;
  Rigid3 map_from_odom;
  // The distance and the turn between the first and the latest verified pose that agreed with
  // odometry.
  double confirmed_m = 0;
  double confirmed_rad = 0;
};

// A copyable value, which starts without a track. For each frame with odometry call Advance, and
// then Absorb if the frame has a verified pose.
class Tracker {
 public:
  Tracker() = default;
  // Resumes from a pose that another tracker reported.
  Tracker(const UncertainPose& map_from_base, const Rigid3& odom_from_base,
          const TrackerOptions& options);

  // Returns the motion since the last frame; none for the first, and after a reset of odometry.
  std::optional<OdometryStep> Advance(const Rigid3& odom_from_base,
                                      std::optional<Timestamp> capture_time,
                                      const TrackerOptions& options);

  // Whether a pose lies where odometry says that it should. False without a track.
  bool Expects(const UncertainPose& map_from_base) const;

  // Returns false if the pose is an outlier: it contradicts a confirmed track, and too few poses
  // before it did so too.
  bool Absorb(const UncertainPose& map_from_base, const TrackerOptions& options);

  // Drops the track, as when the robot has moved to another map.
  void Interrupt(std::string_view why);

  // None before the first pose, and while it is too uncertain.
  std::optional<TrackedPose> pose(const TrackerOptions& options) const;
  // What interrupted tracking since the last call, as a string literal; empty if nothing did.
  std::string_view TakeInterruption() { return std::exchange(interruption_, {}); }

 private:
  struct Track {
    void Advance(const OdometryStep& step);
    bool Expects(const UncertainPose& measured) const;
    void Absorb(const UncertainPose& measured);

    PoseFilter filter;
    int poses = 1;
    Rigid3 uncounted;     // The motion since `travelled` last grew.
    cv::Vec2d travelled;  // Metres and radians, since the first pose.
    cv::Vec2d confirmed;  // `travelled` as it was at the latest pose.
  };

  std::optional<Track> track_;
  std::optional<Track> challenger_;  // A track of the latest poses, while they contradict `track_`.
  std::optional<Rigid3> odom_from_base_;
  std::optional<Timestamp> capture_time_;
  double speed_m_s_ = 0;
  std::string_view interruption_;
};

}  // namespace wayfix
