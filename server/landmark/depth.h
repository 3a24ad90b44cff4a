// Reading a frame's range, which has holes, at features and boxes.
#pragma once

#include <optional>
#include <vector>

#include "common/frame.h"

namespace wayfix {

// The depth at `pixel` or, in a hole, within two pixels of it. 0 if there is none.
float DepthNear(const cv::Mat1f& depth_m, cv::Point pixel);

// Whether the frame's pixels can be lifted to points in metres.
bool HasPoints(const Frame& frame);

// The point that `pixel` shows, in metres from the camera. Zero if unknown.
cv::Vec3f PointAt(const Frame& frame, cv::Point2f pixel);

inline bool IsKnown(const cv::Vec3f& point) { return point[2] > 0; }

// The median depth over `box`, if at least half of it has one.
std::optional<float> MedianDepth(const cv::Mat1f& depth_m, const cv::Rect2f& box);

// `values` is not empty.
float Median(std::vector<float> values);

}  // namespace wayfix
