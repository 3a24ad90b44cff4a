#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/engine/streams/frame_result.h"

namespace wayfix {

// Where a result puts its robot on the floor plan.
struct TrailPoint {
  enum class Source : std::uint8_t { kTrackedPose, kVerifiedPose, kClosestView };

  // From the first of the sources that the result has. A view counts only for a fix.
  static std::optional<TrailPoint> Of(const FrameResult& result);

  cv::Point2f position;
  float heading_rad = 0;
  cv::Vec3f covariance;  // Of the position: xx, xy and yy, in square metres. Zero for a view.
  Source source = Source::kClosestView;
  bool fix = false;
  bool after_gap = false;  // Since the point before, a frame has had no position.
};

// A run of frames without a fix, described by the first of them.
struct Loss {
  FrameStatus status = FrameStatus::kNoModel;
  std::string source;
  std::string reason;
  SteadyClock::time_point start;
  std::optional<cv::Point2f> position;  // The last that was known.
  int frames = 0;
};

// Where one robot has lately been in one map, and where it had no fix. It is kept whether or not
// anyone watches, so that a drive can be explained afterwards. Thread-safe.
class Trail {
 public:
  // Beyond either, the oldest go. A full trail takes about 40 kB.
  static constexpr std::size_t kMaxPoints = 1000;
  static constexpr std::size_t kMaxLosses = 16;
  // The least distance between points, so that a parked robot keeps its trail.
  static constexpr float kSpacingM = 0.25F;

  void Add(const FrameResult& result, SteadyClock::time_point now);

  // Of the latest frame, if it had a position.
  std::optional<TrailPoint> latest() const;
  // These give the oldest first.
  std::vector<TrailPoint> LastPoints(std::size_t count) const;
  std::vector<Loss> losses() const;

 private:
  // These need the mutex held.
  void AddPoint(TrailPoint point);
  void AddMiss(const FrameResult& result, SteadyClock::time_point now);

  mutable std::mutex mutex_;
  std::optional<TrailPoint> latest_;
  std::deque<TrailPoint> points_;
  std::deque<Loss> losses_;
  bool in_gap_ = false;
  bool in_loss_ = false;
};

}  // namespace wayfix
