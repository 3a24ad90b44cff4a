#include "server/features/sparse/extrema.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include <opencv2/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/features/sparse/extrema.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wayfix::sift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Shorts = hn::CappedTag<std::int16_t, kRowSlack>;
using Vector = hn::Vec<Shorts>;

// The differences between the level at `at` and the next, `plane` further on.
HWY_INLINE Vector Differences(const std::int16_t* at, std::ptrdiff_t plane) {
  return hn::Sub(hn::LoadU(Shorts(), at + plane), hn::LoadU(Shorts(), at));
}

// The least and greatest difference in each column, over the three rows and three levels around
// `row`. Blobs come at random, so a search that skipped work would lose more to mispredicted
// branches than it saved.
HWY_INLINE void BoundColumns(const std::int16_t* row, int width, std::ptrdiff_t stride,
                             std::ptrdiff_t plane, std::int16_t* HWY_RESTRICT lows,
                             std::int16_t* HWY_RESTRICT highs) {
  const Shorts d;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(d))) {
    Vector low = Differences(row + x, plane);
    Vector high = low;
#pragma GCC unroll 9
    for (int k = 0; k < 9; ++k) {
      if (k == 4) continue;
      const Vector value = Differences(row + x + (k / 3 - 1) * stride + (k % 3 - 1) * plane, plane);
      low = hn::Min(low, value);
      high = hn::Max(high, value);
    }
    hn::StoreU(low, d, lows + x);
    hn::StoreU(high, d, highs + x);
  }
}

void FindPeaksInRow(const Octave& octave, int level, int y, std::int16_t threshold,
                    std::vector<int>& columns) {
  const Shorts d;
  const int width = octave.width;
  const std::ptrdiff_t plane = octave.stride * octave.height;
  const std::int16_t* row = octave.Row(level, y);
  thread_local std::vector<std::int16_t> bounds;
  bounds.resize(2 * (octave.stride + kRowSlack));
  std::int16_t* lows = &bounds[1];
  std::int16_t* highs = lows + octave.stride + kRowSlack;
  BoundColumns(row, width, octave.stride, plane, lows, highs);

  columns.clear();
  const Vector above = hn::Set(d, threshold);
  const Vector below = hn::Neg(above);
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(d))) {
    const Vector low = hn::Min(hn::Min(hn::LoadU(d, lows + x - 1), hn::LoadU(d, lows + x + 1)),
                               hn::Min(hn::LoadU(d, lows + x), below));
    const Vector high = hn::Max(hn::Max(hn::LoadU(d, highs + x - 1), hn::LoadU(d, highs + x + 1)),
                                hn::Max(hn::LoadU(d, highs + x), above));
    const Vector centre = Differences(row + x, plane);
    const auto is_peak = hn::Or(hn::Eq(centre, low), hn::Eq(centre, high));
    if (hn::AllFalse(d, is_peak)) continue;
    std::uint64_t peaks = 0;
    hn::StoreMaskBits(d, is_peak, reinterpret_cast<std::uint8_t*>(&peaks));
    for (; peaks != 0; peaks &= peaks - 1) {
      columns.push_back(x + std::countr_zero(peaks));
    }
  }
}

}  // namespace wayfix::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wayfix::sift {

HWY_EXPORT(FindPeaksInRow);

namespace {

constexpr int kBorderPx = 4;  // Nearer the edge, the blur is mostly padding.

// The second-order Taylor expansion of the differences over (x, y, level).
struct Expansion {
  float value = 0;
  cv::Vec3f gradient;
  cv::Matx33f hessian;
};

Expansion Expand(const Octave& octave, int level, int x, int y) {
  const std::ptrdiff_t plane = octave.stride * octave.height;
  const std::array<std::ptrdiff_t, 3> steps = {1, octave.stride, plane};
  const std::int16_t* centre = octave.Row(level, y) + x;
  const auto at = [&](std::ptrdiff_t offset) {
    return static_cast<float>(centre[offset + plane] - centre[offset]);
  };
  Expansion e;
  e.value = at(0);
  for (int i = 0; i < 3; ++i) {
    const std::ptrdiff_t a = steps[i];
    e.gradient[i] = (at(a) - at(-a)) / 2;
    e.hessian(i, i) = at(a) + at(-a) - 2 * e.value;
    for (int j = 0; j < i; ++j) {
      const std::ptrdiff_t b = steps[j];
      e.hessian(i, j) = e.hessian(j, i) = (at(a + b) - at(a - b) - at(b - a) + at(-a - b)) / 4;
    }
  }
  return e;
}

bool IsOnEdge(const cv::Matx33f& hessian, float max_ratio) {
  const float trace = hessian(0, 0) + hessian(1, 1);
  const float determinant = hessian(0, 0) * hessian(1, 1) - hessian(0, 1) * hessian(0, 1);
  return trace * trace * max_ratio >= (max_ratio + 1) * (max_ratio + 1) * determinant;
}

// Lowe 2004, Eq. 3, in one step: a sample that beats its neighbours is within
// a sample of the true peak, or the peak is too ill-defined to be found again.
std::optional<Extremum> Refine(const Octave& octave, int level, int x, int y,
                               float max_edge_ratio) {
  const Expansion e = Expand(octave, level, x, y);
  if (IsOnEdge(e.hessian, max_edge_ratio)) return std::nullopt;
  const cv::Vec3f offset = e.hessian.solve(-e.gradient, cv::DECOMP_LU);
  if (cv::norm(offset, cv::NORM_INF) > 1) return std::nullopt;
  return Extremum{.x = static_cast<float>(x) + offset[0],
                  .y = static_cast<float>(y) + offset[1],
                  .level = static_cast<float>(level) + offset[2],
                  .strength = std::abs(e.value + e.gradient.dot(offset) / 2) / kUnitsPerLog};
}

}  // namespace

void FindPeakColumns(const Octave& octave, int level, int y, std::int16_t threshold,
                     std::vector<int>& columns) {
  HWY_DYNAMIC_DISPATCH(FindPeaksInRow)(octave, level, y, threshold, columns);
}

std::vector<Extremum> FindExtrema(const ScaleSpace& space, float min_strength,
                                  float max_edge_ratio) {
  const auto threshold =
      cv::saturate_cast<std::int16_t>(std::max(1.0F, min_strength * kUnitsPerLog));
  std::vector<Extremum> extrema;
  std::vector<int> columns;
  for (int n = 0; n < std::ssize(space.octaves()); ++n) {
    const Octave& octave = space.octaves()[n];
    for (int y = kBorderPx; y < octave.height - kBorderPx; ++y) {
      for (int level = 1; level <= kLevelsPerOctave; ++level) {
        FindPeakColumns(octave, level, y, threshold, columns);
        for (const int x : columns) {
          if (x < kBorderPx || x >= octave.width - kBorderPx) continue;
          if (auto extremum = Refine(octave, level, x, y, max_edge_ratio)) {
            extremum->octave = n;
            extrema.push_back(*extremum);
          }
        }
      }
    }
  }
  return extrema;
}

}  // namespace wayfix::sift
#endif
