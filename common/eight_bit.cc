#include "common/eight_bit.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

// The samples that become black and white. A few hot or dead pixels must not decide them.
std::pair<float, float> FindLevels(const cv::Mat1f& samples, float least_span) {
  constexpr double kOutlierShare = 0.001;
  std::vector<float> values(samples.begin(), samples.end());
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return {0, least_span};
  const auto outliers = static_cast<std::ptrdiff_t>(kOutlierShare * values.size());
  std::ranges::nth_element(values, values.begin() + outliers);
  const float dark = values[outliers];
  std::ranges::nth_element(values, values.end() - 1 - outliers);
  const float bright = values.end()[-1 - outliers];
  const float black = std::min(dark, std::max(bright - least_span, 0.F));
  return {black, std::max(bright, black + least_span)};
}

}  // namespace

cv::Mat ToEightBits(const cv::Mat& image, cv::Size size) {
  cv::Mat resized = image;
  if (image.size() != size) cv::resize(image, resized, size, 0, 0, cv::INTER_AREA);
  if (resized.depth() == CV_8U) return resized;

  cv::Mat samples;
  resized.convertTo(samples, CV_32F);
  // Whole counts are never amplified, which would turn a covered lens into bright noise.
  const auto [black, white] = FindLevels(samples.reshape(1), image.depth() == CV_32F ? 1 : 255);
  cv::patchNaNs(samples, black);
  const double gain = 255.0 / (white - black);
  cv::Mat narrow;
  samples.convertTo(narrow, CV_8U, gain, -gain * black);
  return narrow;
}

}  // namespace wayfix
