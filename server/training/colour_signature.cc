#include "server/training/colour_signature.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

constexpr int kWidth = 64;
constexpr int kHeight = 48;
constexpr int kBins = 576;
using Shape = std::array<int, 3>;
constexpr Shape kColourShape = {12, 12, 4};  // Two axes of chromaticity, and brightness.
constexpr Shape kGreyShape = {1, 12, 48};    // Height in the picture, and brightness.

// Ratios of light do not change with exposure. The offset quiets the noise of dark pixels.
float LogLight(float level) { return std::log(level + 8); }

float Brightness(const cv::Vec3b& bgr) {
  return (LogLight((bgr[0] + bgr[1] + bgr[2]) / 3.0F) - LogLight(4)) /
         (LogLight(255) - LogLight(4));
}

// The bins are narrowest near grey, where most paint is.
cv::Vec3f ColourOf(const cv::Vec3b& bgr) {
  const auto squash = [](float log_ratio) { return (std::tanh(2.5F * log_ratio) + 1) / 2; };
  const float red = LogLight(bgr[2]);
  const float green = LogLight(bgr[1]);
  return {squash(red - green), squash(LogLight(bgr[0]) - (red + green) / 2), Brightness(bgr)};
}

// Shares `weight` among the bins around `point`, whose coordinates run from 0 to 1.
void Add(const cv::Vec3f& point, float weight, const Shape& shape, std::vector<float>& bins) {
  for (int corner = 0; corner < 8; ++corner) {
    int bin = 0;
    float share = weight;
    for (int axis = 0; axis < 3; ++axis) {
      const float position = std::clamp(point[axis], 0.0F, 1.0F) * (shape[axis] - 1);
      const int below = static_cast<int>(position);
      const bool above = ((corner >> axis) & 1) != 0;
      share *= above ? position - below : 1 - (position - below);
      bin = bin * shape[axis] + std::min(below + (above ? 1 : 0), shape[axis] - 1);
    }
    bins[bin] += share;
  }
}

}  // namespace

ColourSignature::ColourSignature(const Frame& frame) : roots_(kBins) {
  cv::Mat3b picture = frame.color;
  if (picture.empty()) cv::cvtColor(frame.grey, picture, cv::COLOR_GRAY2BGR);
  cv::Mat3b small;
  cv::resize(picture, small, {kWidth, kHeight}, 0, 0, cv::INTER_AREA);
  const bool is_grey = std::all_of(small.begin(), small.end(), [](const cv::Vec3b& bgr) {
    return bgr[0] == bgr[1] && bgr[1] == bgr[2];
  });
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const float aside = 2.0F * x / (kWidth - 1) - 1;
      const cv::Vec3f point = is_grey ? cv::Vec3f(0, y / (kHeight - 1.0F), Brightness(small(y, x)))
                                      : ColourOf(small(y, x));
      Add(point, aside * aside, is_grey ? kGreyShape : kColourShape, roots_);
    }
  }
  const float total = std::reduce(roots_.begin(), roots_.end());
  for (float& bin : roots_) bin = std::sqrt(bin / total);
}

float ColourSignature::Overlap(const ColourSignature& other) const {
  if (roots_.size() != other.roots_.size()) return 0;
  return std::transform_reduce(roots_.begin(), roots_.end(), other.roots_.begin(), 0.0F);
}

}  // namespace wayfix
