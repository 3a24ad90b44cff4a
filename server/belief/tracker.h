// Keeps a robot's pose from frame to frame, from verified poses and odometry, and notices when the
// two part ways.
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
  // Driven and turned between the first and the latest verified pose that odometry bore out.
  double confirmed_m = 0;
  double confirmed_rad = 0;
};

// A value; a new one knows nothing. Each frame with odometry is Advance, then Absorb if it has a
// verified pose.
class Tracker {
 public:
  Tracker() = default;
  // Goes on from where another left off.
  Tracker(const UncertainPose& map_from_base, const Rigid3& odom_from_base,
          const TrackerOptions& options);

  // Returns the way since the last frame; none for the first, and after a reset of odometry.
  std::optional<OdometryStep> Advance(const Rigid3& odom_from_base,
                                      std::optional<Timestamp> capture_time,
                                      const TrackerOptions& options);

  // Whether a pose lies where odometry says that it should. False without a track.
  bool Expects(const UncertainPose& map_from_base) const;

  // False if the pose is an outlier: it contradicts a track that earlier poses have borne out, and
  // too few poses before it did so too.
  bool Absorb(const UncertainPose& map_from_base, const TrackerOptions& options);

  // Drops the track, as when the robot has moved to another map.
  void Interrupt(std::string_view why);

  // None before the first pose, and while it is too uncertain.
  std::optional<TrackedPose> pose(const TrackerOptions& options) const;
  // What broke since this was last asked, if anything. A literal.
  std::string_view TakeInterruption() { return std::exchange(interruption_, {}); }

 private:
  struct Track {
    void Advance(const OdometryStep& step);
    bool Expects(const UncertainPose& measured) const;
    void Absorb(const UncertainPose& measured);

    PoseFilter filter;
    int poses = 1;
    Rigid3 uncounted;     // The way since `travelled` last grew.
    cv::Vec2d travelled;  // Metres and radians, since the first pose.
    cv::Vec2d confirmed;  // The same, as it stood at the latest.
  };

  std::optional<Track> track_;
  std::optional<Track> challenger_;  // Of the latest poses, while they contradict `track_`.
  std::optional<Rigid3> odom_from_base_;
  std::optional<Timestamp> capture_time_;
  double speed_m_s_ = 0;
  std::string_view interruption_;
};

}  // namespace wayfix
