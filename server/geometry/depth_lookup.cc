#include "server/geometry/depth_lookup.h"

#include <algorithm>
#include <array>
#include <span>

namespace wayfix {
namespace {

constexpr float kMaxStepShare = 0.05F;  // Within a few pixels, a larger step is an outline.

// Whether the reading a third of the way up the window's order is within a step of `own`. Counting
// shows that many times faster than ordering would, and most pixels need no more.
bool IsOnNearerSurface(float own, const cv::Mat1f& depth_m, const cv::Rect& window,
                       int min_samples) {
  const float nearest = own / (1 + kMaxStepShare);
  const float farthest = own / (1 - kMaxStepShare);
  int known = 0;
  int before = 0;
  int behind = 0;
  for (int y = window.y; y < window.br().y; ++y) {
    for (const float depth : std::span(depth_m[y] + window.x, window.width)) {
      known += static_cast<int>(depth > 0);
      before += static_cast<int>(depth > 0) & static_cast<int>(depth <= nearest);
      behind += static_cast<int>(depth >= farthest);
    }
  }
  return known >= min_samples && before <= known / 3 && known / 3 < known - behind;
}

}  // namespace

std::optional<float> DepthAt(const cv::Mat1f& depth_m, cv::Point pixel) {
  constexpr int kRadiusPx = 3;
  constexpr int kSide = 2 * kRadiusPx + 1;
  constexpr int kMinSamples = 4;  // Fewer may be stray readings.

  const cv::Rect image({}, depth_m.size());
  const cv::Rect window = cv::Rect(pixel.x - kRadiusPx, pixel.y - kRadiusPx, kSide, kSide) & image;
  // On a slanted surface the nearer third is too near, so the pixel's own reading is better.
  const float own = image.contains(pixel) ? depth_m(pixel) : 0;
  if (own > 0 && IsOnNearerSurface(own, depth_m, window, kMinSamples)) return own;

  std::array<float, kSide * kSide> known;
  auto end = known.begin();
  for (int y = window.y; y < window.br().y; ++y) {
    end = std::copy_if(depth_m[y] + window.x, depth_m[y] + window.br().x, end,
                       [](float depth) { return depth > 0; });
  }
  if (end - known.begin() < kMinSamples) return std::nullopt;
  const auto nearer = known.begin() + (end - known.begin()) / 3;
  std::nth_element(known.begin(), nearer, end);
  return *nearer;
}

}  // namespace wayfix
