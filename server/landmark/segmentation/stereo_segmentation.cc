#include "server/landmark/segmentation/stereo_segmentation.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "server/landmark/segmentation/mask.h"

namespace wayfix {
namespace {

// Over a plane, inverse depth is affine in the pixel's coordinates whatever the
// calibration: 1 / depth = plane . (x, y, 1).
using Plane = cv::Vec3f;

// `sample` is (x, y, depth).
bool OnPlane(const Plane& plane, const cv::Vec3f& sample) {
  constexpr float kTolerance = 0.015F;  // Share of depth.
  return std::abs(plane.dot({sample[0], sample[1], 1}) * sample[2] - 1) < kTolerance;
}

cv::Vec3f Sample(const cv::Mat1f& depth_m, int x, int y) {
  return {static_cast<float>(x), static_cast<float>(y), depth_m(y, x)};
}

// The plane through the most pixels of the rim, if it holds a third of them.
std::optional<Plane> FindSupport(const cv::Mat1f& depth_m) {
  constexpr int kTrials = 48;
  std::vector<cv::Point> pixels;
  cv::findNonZero(WindowRim(depth_m.size(), 2) & (depth_m > 0), pixels);
  if (pixels.size() < 3) return std::nullopt;

  cv::RNG random(1);
  std::optional<Plane> best;
  auto most = std::ssize(pixels) / 3;
  for (int trial = 0; trial < kTrials; ++trial) {
    cv::Matx33f positions = cv::Matx33f::ones();
    cv::Vec3f inverse_depths;
    for (int i = 0; i < 3; ++i) {
      const cv::Point pixel = pixels[random.uniform(0, static_cast<int>(pixels.size()))];
      positions(i, 0) = static_cast<float>(pixel.x);
      positions(i, 1) = static_cast<float>(pixel.y);
      inverse_depths[i] = 1 / depth_m(pixel);
    }
    const Plane plane = positions.solve(inverse_depths, cv::DECOMP_LU);
    const auto count = std::ranges::count_if(
        pixels, [&](cv::Point pixel) { return OnPlane(plane, Sample(depth_m, pixel.x, pixel.y)); });
    if (count > most) {
      most = count;
      best = plane;
    }
  }
  return best;
}

void RemoveSupport(const cv::Mat1f& depth_m, cv::Mat1b& allowed) {
  const std::optional<Plane> support = FindSupport(depth_m);
  if (!support) return;
  for (int y = 0; y < depth_m.rows; ++y) {
    for (int x = 0; x < depth_m.cols; ++x) {
      if (OnPlane(*support, Sample(depth_m, x, y))) allowed(y, x) = 0;
    }
  }
  // Noise leaves specks of the support behind.
  cv::morphologyEx(allowed, allowed, cv::MORPH_OPEN, cv::Mat());
}

// Attention often lands on an outline, which belongs to the nearer surface.
cv::Point NearestSurface(const cv::Mat1f& depth_m, const cv::Mat1b& allowed, cv::Point seed) {
  const cv::Rect around = cv::Rect(seed.x - 2, seed.y - 2, 5, 5) & cv::Rect({}, depth_m.size());
  cv::Point nearest;
  cv::minMaxLoc(depth_m(around), nullptr, nullptr, &nearest, nullptr, allowed(around));
  return nearest + around.tl();
}

}  // namespace

cv::Mat1b SegmentByStereo(const cv::Mat1f& depth_m, cv::Point seed,
                          const StereoSegmentationOptions& options) {
  cv::Mat1b allowed = depth_m > 0;
  if (options.remove_support) RemoveSupport(depth_m, allowed);
  const std::optional<cv::Point> near_seed = NearestPixel(allowed, seed, kSeedReachPx);
  if (!near_seed) return {};
  const cv::Point start = NearestSurface(depth_m, allowed, *near_seed);
  allowed &= cv::abs(depth_m - depth_m(start)) <= options.max_extent_m;

  // A step that is a share of depth is a constant step in its logarithm.
  cv::Mat1f log_depth;
  cv::log(cv::max(depth_m, 1e-3), log_depth);
  log_depth.setTo(-100, ~allowed);
  cv::Mat1b reached = cv::Mat1b::zeros(depth_m.rows + 2, depth_m.cols + 2);
  cv::floodFill(log_depth, reached, start, 0, nullptr, options.max_step, options.max_step,
                4 | cv::FLOODFILL_MASK_ONLY | (255 << 8));
  return GrowRegion(reached(cv::Rect({1, 1}, depth_m.size())), start, 0);
}

}  // namespace wayfix
