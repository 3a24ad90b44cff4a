#pragma once

#include <opencv2/core/types.hpp>

namespace wayfix {

// A feature of the frame whose position in the map a recognised landmark knows.
struct PointMatch {
  cv::Point2f pixel;
  cv::Vec3d point;
};

}  // namespace wayfix
