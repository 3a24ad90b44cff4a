#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

// `image` at `size` and with 8 bits a channel. Wider samples are scaled by the image's own
// brightest, since sensors put 10, 12 or 16 bits into the same 16 without saying which.
cv::Mat ToEightBits(const cv::Mat& image, cv::Size size);

}  // namespace wayfix
