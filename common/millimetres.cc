#include "common/millimetres.h"

#include <opencv2/core.hpp>

namespace wayfix {

cv::Mat1w ToMillimetres(const cv::Mat1f& depth_m) {
  cv::Mat1w depth_mm;
  depth_m.convertTo(depth_mm, CV_16U, 1000);
  depth_mm.setTo(0, depth_mm == UINT16_MAX);
  return depth_mm;
}

}  // namespace wayfix
