#include "common/eight_bit.h"

#include <algorithm>
#include <vector>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

// A few hot pixels must not darken the picture.
float BrightLevel(const cv::Mat1f& samples) {
  constexpr double kQuantile = 0.999;
  std::vector<float> values(samples.begin(), samples.end());
  const auto bright = values.begin() + static_cast<std::ptrdiff_t>(kQuantile * values.size());
  std::ranges::nth_element(values, bright);
  return *bright;
}

}  // namespace

cv::Mat ToEightBits(const cv::Mat& image, cv::Size size) {
  cv::Mat resized = image;
  if (image.size() != size) cv::resize(image, resized, size, 0, 0, cv::INTER_AREA);
  if (resized.depth() == CV_8U) return resized;

  cv::Mat samples;
  resized.convertTo(samples, CV_32F);
  cv::patchNaNs(samples);
  // Whole counts are never amplified, which would turn a covered lens into bright noise.
  const float white =
      std::max(BrightLevel(samples.reshape(1)), image.depth() == CV_32F ? 1.F : 255.F);
  cv::Mat narrow;
  samples.convertTo(narrow, CV_8U, 255 / white);
  return narrow;
}

}  // namespace wayfix
