#pragma once

#include "common/frame.h"
#include "common/image.h"

namespace wayfix {

// Sets the depth of `frame` from any form of range. `sent_size` is that of the image before it was
// shrunk; `baseline_m` is 0 if unknown.
absl::Status AddDepth(const RangeData& range, cv::Size sent_size, double baseline_m,
                      std::int64_t max_pixels, Frame& frame);

// Depth as 16-bit millimetres, which is how views keep it, and back. Beyond 65 m is unknown.
cv::Mat1w ToMillimetres(const cv::Mat1f& depth_m);
cv::Mat1f FromMillimetres(const cv::Mat1w& depth_mm);

}  // namespace wayfix
