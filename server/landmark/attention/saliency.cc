#include "server/landmark/attention/saliency.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

// Levels are counted from the input, which is Itti's level 2.
constexpr int kLevels = 7;
constexpr int kMapLevel = 2;
constexpr std::array<std::pair<int, int>, 6> kCenterSurroundLevels = {
    {{0, 3}, {0, 4}, {1, 4}, {1, 5}, {2, 5}, {2, 6}}};

// A map with less contrast than this holds only noise, which scaling it to
// [0, 1] would turn into peaks.
constexpr double kMinContrast = 0.01;

using Pyramid = std::array<cv::Mat1f, kLevels>;

cv::Mat1f Resized(const cv::Mat1f& map, cv::Size size) {
  cv::Mat1f resized;
  cv::resize(map, resized, size, 0, 0, size.width < map.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  return resized;
}

// cv::pyrDown would shift each level by half a pixel against cv::resize, and so every surround
// against its centre.
Pyramid BuildPyramid(const cv::Mat1f& base) {
  Pyramid pyramid = {base};
  for (int level = 1; level < kLevels; ++level) {
    cv::Mat1f blurred;
    cv::GaussianBlur(pyramid[level - 1], blurred, {3, 3}, 0);
    pyramid[level] = Resized(blurred, {(blurred.cols + 1) / 2, (blurred.rows + 1) / 2});
  }
  return pyramid;
}

// Whatever the image's edge cuts has half a surround, and would win too often.
cv::Mat1f FadeEdges(cv::Mat1f map) {
  constexpr float kEdgeCells = 4;
  for (int y = 0; y < map.rows; ++y) {
    for (int x = 0; x < map.cols; ++x) {
      const int inside = std::min({x + 1, y + 1, map.cols - x, map.rows - y});
      map(y, x) *= std::min(1.0F, inside / kEdgeCells);
    }
  }
  return map;
}

// Itti's N(.): each round excites a pixel's close neighbours and inhibits a
// wide surround, so a lone peak grows while a field of equal peaks dies out.
// Gains and widths are those of Itti and Koch 2000.
cv::Mat1f Compete(const cv::Mat1f& input, int rounds) {
  constexpr float kExcitation = 0.25F;
  constexpr float kInhibition = 2.25F;
  constexpr float kLeak = 0.02F;
  const double peak = cv::norm(input, cv::NORM_INF);
  if (peak < kMinContrast) return cv::Mat1f::zeros(input.size());

  // The surround is so wide that a fifth of the resolution describes it.
  const cv::Size coarse((input.cols + 4) / 5, (input.rows + 4) / 5);
  const double near_sigma = 0.02 * std::max(input.cols, input.rows);
  const double far_sigma = 0.25 * std::max(coarse.width, coarse.height);
  cv::Mat1f map;
  input.convertTo(map, CV_32F, 1 / peak);
  cv::Mat1f near;
  cv::Mat1f far;
  for (int round = 0; round < rounds; ++round) {
    cv::GaussianBlur(map, near, {5, 5}, near_sigma);
    cv::GaussianBlur(Resized(map, coarse), far, {9, 9}, far_sigma, 0, cv::BORDER_REFLECT);
    const cv::Mat1f surround = Resized(far, map.size());
    for (int y = 0; y < map.rows; ++y) {
      for (int x = 0; x < map.cols; ++x) {
        map(y, x) = std::max(
            0.0F, map(y, x) + kExcitation * near(y, x) - kInhibition * surround(y, x) - kLeak);
      }
    }
  }
  return map;
}

// Appends the six centre-surround maps of one feature to `channel`, and returns
// their sum.
cv::Mat1f AddFeatureMaps(const Pyramid& pyramid, int rounds, SaliencyChannel& channel) {
  cv::Mat1f sum = cv::Mat1f::zeros(pyramid[kMapLevel].size());
  for (const auto& [center, surround] : kCenterSurroundLevels) {
    cv::Mat1f contrast;
    cv::absdiff(pyramid[center], Resized(pyramid[surround], pyramid[center].size()), contrast);
    channel.feature_maps.push_back(Compete(FadeEdges(Resized(contrast, sum.size())), rounds));
    sum += channel.feature_maps.back();
  }
  return sum;
}

SaliencyChannel CombineFeatures(const std::vector<Pyramid>& features, int rounds) {
  SaliencyChannel channel;
  cv::Mat1f sum = cv::Mat1f::zeros(features.front()[kMapLevel].size());
  for (const Pyramid& feature : features) {
    sum += Compete(AddFeatureMaps(feature, rounds, channel), rounds);
  }
  channel.conspicuity = Compete(sum, rounds);
  return channel;
}

// Red-green and blue-yellow opponency, independent of brightness. Hue cannot
// be told in the dark, so pixels under a tenth of the brightest have none.
std::vector<Pyramid> OpponencyPyramids(const cv::Mat3b& bgr) {
  const auto darkest = static_cast<float>(cv::norm(bgr, cv::NORM_INF) / 10);
  cv::Mat1f red_green(bgr.size());
  cv::Mat1f blue_yellow(bgr.size());
  for (int y = 0; y < bgr.rows; ++y) {
    for (int x = 0; x < bgr.cols; ++x) {
      const cv::Vec3f pixel = bgr(y, x);
      const float brightness = std::max({pixel[0], pixel[1], pixel[2]});
      const float scale = brightness > darkest ? 1 / brightness : 0;
      red_green(y, x) = scale * (pixel[2] - pixel[1]);
      blue_yellow(y, x) = scale * (pixel[0] - std::min(pixel[1], pixel[2]));
    }
  }
  return {BuildPyramid(red_green), BuildPyramid(blue_yellow)};
}

// One axis of a complex Gabor filter, which is separable at every angle.
struct GaborAxis {
  cv::Mat1f even = cv::Mat1f(7, 1);
  cv::Mat1f odd = cv::Mat1f(7, 1);
};

GaborAxis MakeGaborAxis(double radians_per_px) {
  const cv::Mat1f envelope = cv::getGaussianKernel(7, 1.6, CV_32F);
  GaborAxis axis;
  for (int i = 0; i < envelope.rows; ++i) {
    const auto phase = static_cast<float>(radians_per_px * (i - 3));
    axis.even(i) = envelope(i) * std::cos(phase);
    axis.odd(i) = envelope(i) * std::sin(phase);
  }
  // A flat patch must give no response.
  if (radians_per_px > 0) axis.even -= cv::sum(axis.even)[0] * envelope;
  return axis;
}

// Gabor energy at 0, 45, 90 and 135 degrees.
std::vector<Pyramid> OrientationPyramids(const Pyramid& intensity) {
  constexpr double kRadiansPerPx = 2 * std::numbers::pi / 5;
  const GaborAxis flat = MakeGaborAxis(0);
  const GaborAxis wave = MakeGaborAxis(kRadiansPerPx);
  const GaborAxis slant = MakeGaborAxis(kRadiansPerPx / std::numbers::sqrt2);
  std::vector<Pyramid> energy(4);
  for (int level = 0; level < kLevels; ++level) {
    const auto filter = [&](const cv::Mat1f& along_x, const cv::Mat1f& along_y) {
      cv::Mat1f response;
      cv::sepFilter2D(intensity[level], response, CV_32F, along_x, along_y);
      return response;
    };
    const cv::Mat1f even_even = filter(slant.even, slant.even);
    const cv::Mat1f odd_odd = filter(slant.odd, slant.odd);
    const cv::Mat1f odd_even = filter(slant.odd, slant.even);
    const cv::Mat1f even_odd = filter(slant.even, slant.odd);
    cv::magnitude(filter(wave.even, flat.even), filter(wave.odd, flat.even), energy[0][level]);
    cv::magnitude(even_even - odd_odd, odd_even + even_odd, energy[1][level]);
    cv::magnitude(filter(flat.even, wave.even), filter(flat.even, wave.odd), energy[2][level]);
    cv::magnitude(even_even + odd_odd, odd_even - even_odd, energy[3][level]);
  }
  return energy;
}

}  // namespace

cv::Size AttentionSize(cv::Size size) {
  const double scale = 1.0 * kAttentionSidePx / std::max(size.width, size.height);
  // Multiples of four, so that a map's pixel covers whole pixels of the copy.
  const auto side = [scale](int px) {
    return 4 * std::max(1, static_cast<int>(std::lround(scale * px / 4)));
  };
  return {side(size.width), side(size.height)};
}

Saliency ComputeSaliency(const cv::Mat& image, const SaliencyOptions& options) {
  const bool has_color = image.channels() == 3;
  cv::Mat grey;
  image.convertTo(grey, CV_32F, 1.0 / 255);
  if (has_color) cv::transform(grey, grey, cv::Matx13f::all(1.0F / 3));
  const Pyramid intensity = BuildPyramid(grey);

  const int rounds = options.competition_rounds;
  Saliency saliency;
  saliency.channels.push_back(CombineFeatures({intensity}, rounds));
  saliency.channels.push_back(CombineFeatures(OrientationPyramids(intensity), rounds));
  if (has_color) {
    saliency.channels.push_back(CombineFeatures(OpponencyPyramids(image), rounds));
  }
  saliency.map = cv::Mat1f::zeros(intensity[kMapLevel].size());
  for (const SaliencyChannel& channel : saliency.channels) {
    saliency.map += channel.conspicuity / 3;
  }
  return saliency;
}

}  // namespace wayfix
