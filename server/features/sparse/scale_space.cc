#include "server/features/sparse/scale_space.h"

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/features/sparse/scale_space.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wayfix::sift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Shorts = hn::CappedTag<std::int16_t, kRowSlack>;

// Filters along the direction in which `taps` points to the neighbours.
template <int kRadius>
HWY_INLINE void Filter(const std::array<const std::int16_t*, 2 * kRadius + 1>& taps,
                       const std::array<std::int16_t, kRadius + 1>& weights, int width,
                       std::int16_t* HWY_RESTRICT out) {
  const Shorts d;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(d))) {
    auto sum = hn::MulFixedPoint15(hn::LoadU(d, taps[kRadius] + x), hn::Set(d, weights[0]));
#pragma GCC unroll 8
    for (int k = 1; k <= kRadius; ++k) {
      const auto pair =
          hn::Add(hn::LoadU(d, taps[kRadius - k] + x), hn::LoadU(d, taps[kRadius + k] + x));
      sum = hn::Add(sum, hn::MulFixedPoint15(pair, hn::Set(d, weights[k])));
    }
    hn::StoreU(sum, d, out + x);
  }
}

// Half a Gaussian in fixed point. The whole sums to exactly one, or flat areas
// would show in the differences between levels.
template <int kRadius>
std::array<std::int16_t, kRadius + 1> GaussianWeights(float sigma) {
  constexpr int kOne = 1 << 15;
  std::array<float, kRadius + 1> bell{};
  float total = -1;
  for (int k = 0; k <= kRadius; ++k) {
    bell[k] = std::exp(-0.5F * static_cast<float>(k * k) / (sigma * sigma));
    total += 2 * bell[k];
  }
  std::array<std::int16_t, kRadius + 1> weights{};
  int centre = kOne;
  for (int k = 1; k <= kRadius; ++k) {
    weights[k] = static_cast<std::int16_t>(std::lround(kOne * bell[k] / total));
    centre -= 2 * weights[k];
  }
  weights[0] = static_cast<std::int16_t>(centre);
  return weights;
}

template <int kRadius>
void BlurWithRadius(const Octave& octave, int from, int to, float sigma, std::int16_t* row) {
  const auto weights = GaussianWeights<kRadius>(sigma);
  std::array<const std::int16_t*, 2 * kRadius + 1> down{};
  std::array<const std::int16_t*, 2 * kRadius + 1> across{};
  for (int y = 0; y < octave.height; ++y) {
    for (int k = -kRadius; k <= kRadius; ++k) {
      down[kRadius + k] = octave.Row(from, std::clamp(y + k, 0, octave.height - 1));
      across[kRadius + k] = row + k;
    }
    Filter<kRadius>(down, weights, octave.width, row);
    std::fill_n(row - kRadius, kRadius, row[0]);
    std::fill_n(row + octave.width, kRadius, row[octave.width - 1]);
    Filter<kRadius>(across, weights, octave.width, octave.Row(to, y));
  }
}

// Blurs level `from` into level `to`. `row` is scratch, with kRowSlack values
// on each side. Filters reach three sigmas, up to a sigma of 2.3.
void Blur(const Octave& octave, int from, int to, float sigma, std::int16_t* row) {
  if (sigma < 1.15F) {
    BlurWithRadius<3>(octave, from, to, sigma, row);
  } else if (sigma < 1.75F) {
    BlurWithRadius<5>(octave, from, to, sigma, row);
  } else {
    BlurWithRadius<7>(octave, from, to, sigma, row);
  }
}

}  // namespace wayfix::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wayfix::sift {

HWY_EXPORT(Blur);

namespace {

constexpr int kMinOctaveSide = 20;
constexpr float kCameraSigma = 0.5F;  // The blur that a sharp image has.

// Brightness is raised by this share of the mean before its log is taken, so
// that noise in the darkest parts is not mistaken for texture.
constexpr double kBlackShare = 0.5;
// The same in grey levels, for frames so dark that all they hold is noise.
constexpr double kMinBlack = 4;

void WriteLogBrightness(const cv::Mat& grey, const Octave& octave, int level) {
  const double black = std::max(kMinBlack, kBlackShare * cv::mean(grey)[0]);
  const double middle = std::sqrt(black * (black + 255));
  cv::Mat_<std::int16_t> table(1, 256);
  for (int value = 0; value < table.cols; ++value) {
    table(value) =
        cv::saturate_cast<std::int16_t>(kUnitsPerLog * std::log((value + black) / middle));
  }
  cv::Mat out(grey.size(), CV_16SC1, octave.Row(level, 0), octave.stride * sizeof(std::int16_t));
  cv::LUT(grey, table, out);
}

void Halve(const Octave& fine, const Octave& coarse) {
  for (int y = 0; y < coarse.height; ++y) {
    const std::int16_t* from = fine.Row(kLevelsPerOctave, 2 * y);
    std::int16_t* to = coarse.Row(0, y);
    for (std::ptrdiff_t x = 0; x < coarse.width; ++x) to[x] = from[2 * x];
  }
}

float SigmaBetween(float before, float after) { return std::sqrt(after * after - before * before); }

}  // namespace

float LevelSigma(float level) { return kBaseSigma * std::exp2(level / kLevelsPerOctave); }

void ScaleSpace::LayOut(cv::Size size) {
  constexpr std::size_t kAlignment = kRowSlack * sizeof(std::int16_t);
  octaves_.clear();
  std::size_t count = 0;
  for (; std::min(size.width, size.height) >= kMinOctaveSide; size = (size + cv::Size(1, 1)) / 2) {
    const std::size_t stride = cv::alignSize(size.width, kRowSlack);
    octaves_.push_back({.width = size.width,
                        .height = size.height,
                        .stride = static_cast<std::ptrdiff_t>(stride)});
    count += stride * size.height * Octave::kLevels;
  }
  values_.resize(std::max(values_.size(), count + 2 * kAlignment));
  std::int16_t* next = cv::alignPtr(values_.data() + kRowSlack, kAlignment);
  for (Octave& octave : octaves_) {
    octave.values = next;
    next = octave.Row(Octave::kLevels, 0);
  }
}

void ScaleSpace::Build(const cv::Mat& grey) {
  LayOut(grey.size());
  if (octaves_.empty()) return;
  row_.resize(octaves_[0].stride + std::size_t{3} * kRowSlack);
  std::int16_t* row = cv::alignPtr(row_.data() + kRowSlack, kRowSlack * sizeof(std::int16_t));
  const auto blur = [row](const Octave& octave, int from, int to, float sigma) {
    HWY_DYNAMIC_DISPATCH(Blur)(octave, from, to, sigma, row);
  };

  WriteLogBrightness(grey, octaves_[0], /*level=*/1);  // Free until blurred.
  blur(octaves_[0], 1, 0, SigmaBetween(kCameraSigma, kBaseSigma));
  for (std::size_t n = 0; n < octaves_.size(); ++n) {
    if (n > 0) Halve(octaves_[n - 1], octaves_[n]);
    for (int level = 1; level < Octave::kLevels; ++level) {
      const auto index = static_cast<float>(level);
      blur(octaves_[n], level - 1, level, SigmaBetween(LevelSigma(index - 1), LevelSigma(index)));
    }
  }
}

}  // namespace wayfix::sift
#endif
