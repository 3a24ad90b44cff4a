#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

// 320 x 180. Words stop telling places apart in larger images, where nearly
// every word occurs in every frame.
inline constexpr int kWorkingPixels = 57'600;

// The size with the shape of `size` and about `pixels` pixels. No side is
// longer than 16 times the square's, so a sliver has fewer pixels.
cv::Size WorkingSize(cv::Size size, int pixels = kWorkingPixels);

// `grey` (8-bit, not empty) shrunk or enlarged to its WorkingSize. It shares
// the pixels of `grey` if that is the size already.
cv::Mat WorkingImage(const cv::Mat& grey, int pixels = kWorkingPixels);

}  // namespace wayfix
