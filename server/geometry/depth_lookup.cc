#include "server/geometry/depth_lookup.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace wayfix {

std::optional<float> DepthAt(const cv::Mat1f& depth_m, cv::Point pixel) {
  constexpr int kRadiusPx = 3;
  constexpr int kSide = 2 * kRadiusPx + 1;
  constexpr int kMinSamples = 4;          // Fewer may be stray readings.
  constexpr float kMaxStepShare = 0.05F;  // Within a few pixels, a larger step is an outline.

  const cv::Rect image({}, depth_m.size());
  const cv::Rect window = cv::Rect(pixel.x - kRadiusPx, pixel.y - kRadiusPx, kSide, kSide) & image;
  std::array<float, kSide * kSide> known;
  auto end = known.begin();
  for (int y = window.y; y < window.br().y; ++y) {
    end = std::copy_if(depth_m[y] + window.x, depth_m[y] + window.br().x, end,
                       [](float depth) { return depth > 0; });
  }
  if (end - known.begin() < kMinSamples) return std::nullopt;
  const auto nearer = known.begin() + (end - known.begin()) / 3;
  std::nth_element(known.begin(), nearer, end);
  // On a slanted surface the nearer third is too near, so the pixel's own reading is better.
  const float own = image.contains(pixel) ? depth_m(pixel) : 0;
  return std::abs(own - *nearer) < kMaxStepShare * *nearer ? own : *nearer;
}

}  // namespace wayfix
