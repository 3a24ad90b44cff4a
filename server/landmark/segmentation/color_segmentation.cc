#include "server/landmark/segmentation/color_segmentation.h"

#include <algorithm>
#include <array>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "server/landmark/segmentation/mask.h"

namespace wayfix {
namespace {

constexpr int kLevelsPerChannel = 12;

using Histogram =
    std::array<float, std::size_t{kLevelsPerChannel} * kLevelsPerChannel * kLevelsPerChannel>;

cv::Mat1b Disc(cv::Size size, cv::Point center, int radius_px) {
  cv::Mat1b disc = cv::Mat1b::zeros(size);
  cv::circle(disc, center, radius_px, 255, cv::FILLED);
  return disc;
}

// The direction in colour space along which the pixels vary most.
cv::Matx13f PrincipalColorAxis(const cv::Mat3f& pixels) {
  const cv::PCA pca(pixels.clone().reshape(1, static_cast<int>(pixels.total())), cv::noArray(),
                    cv::PCA::DATA_AS_ROW, 1);
  return pca.eigenvectors;
}

// Each pixel's histogram bin. Levels span the window's own range of values, so
// that exposure does not matter.
cv::Mat1w ColorBins(const cv::Mat3b& window) {
  const int range = static_cast<int>(cv::norm(window, cv::NORM_INF)) + 1;
  std::array<int, 256> level{};
  for (int value = 0; value < range; ++value) {
    level[value] = value * kLevelsPerChannel / range;
  }
  cv::Mat1w bins(window.size());
  for (int y = 0; y < window.rows; ++y) {
    for (int x = 0; x < window.cols; ++x) {
      const cv::Vec3b& pixel = window(y, x);
      bins(y, x) = static_cast<ushort>((level[pixel[0]] * kLevelsPerChannel + level[pixel[1]]) *
                                           kLevelsPerChannel +
                                       level[pixel[2]]);
    }
  }
  return bins;
}

Histogram CountColors(const cv::Mat1w& bins, const cv::Mat1b& mask) {
  Histogram histogram{};
  const float share = 1.0F / static_cast<float>(std::max(1, cv::countNonZero(mask)));
  for (int y = 0; y < bins.rows; ++y) {
    for (int x = 0; x < bins.cols; ++x) {
      if (mask(y, x) != 0) histogram[bins(y, x)] += share;
    }
  }
  return histogram;
}

// The probability that each pixel is object, by its colour and its neighbours'.
cv::Mat1f ObjectProbability(const cv::Mat1w& bins, const Histogram& object,
                            const Histogram& background) {
  // A colour that neither sample holds is as likely to be one as the other.
  constexpr float kUnseen = 1e-4F;
  cv::Mat1f probability(bins.size());
  for (int y = 0; y < bins.rows; ++y) {
    for (int x = 0; x < bins.cols; ++x) {
      const int bin = bins(y, x);
      probability(y, x) = (object[bin] + kUnseen) / (object[bin] + background[bin] + 2 * kUnseen);
    }
  }
  cv::GaussianBlur(probability, probability, {5, 5}, 0);
  return probability;
}

}  // namespace

cv::Mat1b SegmentByColorContrast(const cv::Mat3b& window, cv::Point seed) {
  constexpr double kMinContrast = 12;  // Grey levels; less is a flat window.
  cv::Mat3f pixels;
  window.convertTo(pixels, CV_32F);
  const int radius = std::max(window.cols, window.rows) / 4;
  const cv::Rect around =
      cv::Rect(seed.x - radius, seed.y - radius, 2 * radius + 1, 2 * radius + 1) &
      cv::Rect({}, window.size());
  cv::Mat1f mix;
  cv::transform(pixels, mix, PrincipalColorAxis(pixels(around)));
  double low = 0;
  double high = 0;
  cv::minMaxLoc(mix, &low, &high);
  if (high - low < kMinContrast) return {};

  cv::Mat1b side;
  cv::normalize(mix, side, 0, 255, cv::NORM_MINMAX, CV_8U);
  cv::threshold(side, side, 0, 255, cv::THRESH_OTSU);
  // Mery takes a corner to be background. Here the seed is known to be object.
  if (cv::mean(side, Disc(side.size(), seed, 2))[0] < 128) side = ~side;
  cv::morphologyEx(side, side, cv::MORPH_CLOSE, cv::Mat());
  return GrowRegion(side, seed, kSeedReachPx);
}

cv::Mat1b SegmentByColorHistograms(const cv::Mat3b& window, cv::Point seed) {
  constexpr int kRounds = 3;
  constexpr float kMinProbability = 0.6F;
  const int side = std::max(window.cols, window.rows);
  const cv::Mat1w bins = ColorBins(window);
  const cv::Mat1b rim = WindowRim(window.size(), std::max(1, side / 16));
  cv::Mat1b object = Disc(window.size(), seed, side / 8);
  for (int round = 0; round < kRounds && !object.empty(); ++round) {
    // Where the image's edge cuts the window, the object may lie on the rim.
    const cv::Mat1f probability =
        ObjectProbability(bins, CountColors(bins, object), CountColors(bins, rim & ~object));
    object = GrowRegion(probability > kMinProbability, seed, kSeedReachPx);
  }
  return object;
}

}  // namespace wayfix
