#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

// Depth as 16-bit millimetres, which is how views keep it. Beyond 65 m is unknown.
cv::Mat1w ToMillimetres(const cv::Mat1f& depth_m);

}  // namespace wayfix
