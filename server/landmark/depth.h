// How far away a frame's features and boxes are.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/frame.h"
#include "server/map/point_match.h"

namespace wayfix {

// Whether the frame's pixels can be lifted to points in metres.
bool HasPoints(const Frame& frame);

// The point that `pixel` shows, in metres from the camera. Zero if unknown.
cv::Vec3f PointAt(const Frame& frame, cv::Point2f pixel);

inline bool IsKnown(const cv::Vec3f& point) { return point[2] > 0; }

// The points that a frame's features show: by its range or, failing that, by the points of the map
// that its verified pose matched them with. The arguments must outlive it.
class FramePoints {
 public:
  explicit FramePoints(const Frame& frame, const std::optional<Rigid3>& map_from_camera = {},
                       std::span<const PointMatch> verified = {});

  // Metres from the camera; zero if unknown.
  cv::Vec3f At(cv::Point2f pixel) const;

 private:
  const Frame& frame_;
  Rigid3 camera_from_map_;
  std::span<const PointMatch> verified_;
};

// The median depth over `box`, if at least half of it has one.
std::optional<float> MedianDepth(const cv::Mat1f& depth_m, const cv::Rect2f& box);

}  // namespace wayfix
