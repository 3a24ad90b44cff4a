#pragma once

#include <opencv2/core/types.hpp>

namespace wayfix {

// A feature of the frame and the point of the map that it shows.
struct PointMatch {
  cv::Point2f pixel;
  cv::Vec3d point;
};

}  // namespace wayfix
