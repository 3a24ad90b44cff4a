#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

// `image` at `size` and with 8 bits a channel. Wider samples are stretched between the image's own
// darkest and brightest: sensors put 10, 12 or 16 bits into the same 16 without saying which, and a
// thermal camera's whole picture lies in a few hundred counts far above zero.
cv::Mat ToEightBits(const cv::Mat& image, cv::Size size);

}  // namespace wayfix
