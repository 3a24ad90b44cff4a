#include "server/features/dense/sift_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/features/dense/sift_kernels.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wayfix::sift::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Index = std::ptrdiff_t;
using Pixels = hn::CappedTag<float, 16>;
using Bins = hn::CappedTag<float, kSiftOrientations>;

constexpr Index kBins = kSiftOrientations;
constexpr int kDirections = 256;

Index LanesOf(auto tag) { return static_cast<Index>(hn::Lanes(tag)); }

// Rows of this length start on a cache line. Stores that straddle two cost twice as much.
int PaddedLength(Index floats) { return static_cast<int>((floats + kSlack + 15) / 16 * 16); }

// `count` zeroed lines in `scratch`, which only ever grows.
cv::Mat1f Lines(cv::Mat1f& scratch, int count, Index floats) {
  const int length = PaddedLength(floats);
  if (scratch.cols < count * length) scratch.create(1, count * length);
  std::fill_n(scratch[0], count * length, 0);
  return {count, length, scratch[0]};
}

// The centre, near and far weights of a five-tap Gaussian, in 128ths.
std::array<std::int16_t, 3> BlurTaps(float sigma) {
  const float near = sigma > 0 ? std::exp(-0.5F / (sigma * sigma)) : 0;
  const float far = near * near * near * near;
  const float scale = 128 / (1 + 2 * near + 2 * far);
  const auto near_tap = static_cast<std::int16_t>(std::lrint(near * scale));
  const auto far_tap = static_cast<std::int16_t>(std::lrint(far * scale));
  return {static_cast<std::int16_t>(128 - 2 * near_tap - 2 * far_tap), near_tap, far_tap};
}

// Blurs the middle of the five rows at `top`. Output x is input x + 2. The first pass is in 16
// bits.
void BlurRow(const std::uint8_t* top, Index stride, Index width,
             const std::array<std::int16_t, 3> taps, float* HWY_RESTRICT column_sums,
             float* HWY_RESTRICT blurred) {
  const Pixels d;
  const hn::Rebind<std::int16_t, Pixels> d16;
  const hn::Rebind<std::uint8_t, Pixels> d8;
  for (Index x = 0; x < width + 4; x += LanesOf(d)) {
    const auto row = [&](int y) HWY_ATTR {
      return hn::PromoteTo(d16, hn::LoadU(d8, top + y * stride + x));
    };
    auto sum = hn::Mul(hn::Set(d16, taps[0]), row(2));
    sum = hn::Add(sum, hn::Mul(hn::Set(d16, taps[1]), hn::Add(row(1), row(3))));
    sum = hn::Add(sum, hn::Mul(hn::Set(d16, taps[2]), hn::Add(row(0), row(4))));
    hn::Store(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Pixels>(), sum)), d,
              column_sums + x);
  }
  // The result is also halved, for the central differences that follow.
  const auto weight = [&](int tap) HWY_ATTR { return hn::Set(d, taps[tap] / (2.0F * 128 * 128)); };
  const auto center = weight(0);
  const auto near = weight(1);
  const auto far = weight(2);
  for (Index x = 0; x < width; x += LanesOf(d)) {
    const auto at = [&](int dx) HWY_ATTR { return hn::LoadU(d, column_sums + x + dx); };
    auto sum = hn::Mul(center, at(2));
    sum = hn::MulAdd(near, hn::Add(at(1), at(3)), sum);
    hn::Store(hn::MulAdd(far, hn::Add(at(0), at(4)), sum), d, blurred + x);
  }
}

// Rounds numbers below 2^22 to whole ones, leaving them in the lowest bits: adding 1.5 x 2^23 does
// that in one step.
constexpr float kRoundingOffset = 12'582'912.0F;

// atan2 in 256ths of a turn, within a fifth of one, from the arcsine of the smaller side.
HWY_INLINE auto Direction(hn::Vec<Pixels> dx, hn::Vec<Pixels> dy, hn::Vec<Pixels> inverse_length) {
  const Pixels d;
  const auto across = hn::Abs(dx);
  const auto down = hn::Abs(dy);
  const auto sine = hn::Mul(hn::Min(across, down), inverse_length);
  auto angle = hn::Mul(sine, hn::MulAdd(hn::Set(d, 9.7F), hn::Mul(sine, sine), hn::Set(d, 40.3F)));
  angle = hn::IfThenElse(hn::Gt(down, across), hn::Sub(hn::Set(d, 64.0F), angle), angle);
  angle = hn::IfThenElse(hn::Lt(dx, hn::Zero(d)), hn::Sub(hn::Set(d, 128.0F), angle), angle);
  return hn::Add(hn::CopySignToAbs(angle, dy), hn::Set(d, kRoundingOffset));
}

// Output x is input x + 1.
void GradientRow(const float* above, const float* middle, const float* below, Index width,
                 float* HWY_RESTRICT gradients) {
  const Pixels d;
  const hn::RebindToSigned<Pixels> di;
  const auto low_bits = hn::Set(di, kDirections - 1);
  for (Index x = 0; x < width; x += LanesOf(d)) {
    const auto dx = hn::Sub(hn::LoadU(d, middle + x + 2), hn::LoadU(d, middle + x));
    const auto dy = hn::Sub(hn::LoadU(d, below + x + 1), hn::LoadU(d, above + x + 1));
    // The lower bound keeps the direction's bits from making a denormal number, which is slow.
    const auto squared = hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Set(d, 1e-20F)));
    const auto inverse_length = hn::ApproximateReciprocalSqrt(squared);
    const auto magnitude = hn::Mul(squared, inverse_length);
    const auto direction = hn::BitCast(di, Direction(dx, dy, inverse_length));
    const auto packed =
        hn::Or(hn::AndNot(low_bits, hn::BitCast(di, magnitude)), hn::And(low_bits, direction));
    hn::StoreU(hn::BitCast(d, packed), d, gradients + x);
  }
}

void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px, cv::Mat1f& scratch,
                      cv::Mat1f& gradients) {
  cv::Mat1f lines = Lines(scratch, 4, size.width + 2 * kBorderPx);
  gradients.create(size.height + 2, PaddedLength(size.width));
  std::fill_n(gradients[size.height], 2 * gradients.cols, 0);
  const auto taps = BlurTaps(blur_px);
  for (int y = 0; y < size.height + 2; ++y) {
    BlurRow(padded.ptr(y), static_cast<Index>(padded.step[0]), size.width + 2, taps, lines[3],
            lines[y % 3]);
    if (y < 2) continue;
    float* row = gradients[y - 2];
    GradientRow(lines[(y - 2) % 3], lines[(y - 1) % 3], lines[y % 3], size.width, row);
    row[size.width] = row[size.width + 1] = 0;
  }
}

// How each direction is shared between its two nearest orientations, times the
// 1/16 that makes the weights of a histogram's nine pixels sum to one.
struct alignas(64) BinShares {
  constexpr explicit BinShares(int directions_per_bin) {
    for (int direction = 0; direction < kDirections; ++direction) {
      const int bin = direction / directions_per_bin;
      const float past = static_cast<float>(direction % directions_per_bin) /
                         static_cast<float>(directions_per_bin);
      values[direction * kBins + bin % kBins] = (1 - past) / 16;
      values[direction * kBins + (bin + 1) % kBins] = past / 16;
    }
  }
  std::array<float, kDirections * kBins> values = {};
};
constexpr BinShares kSignedShares(kDirections / kBins);
constexpr BinShares kFoldedShares(kDirections / kBins / 2);

HWY_INLINE auto Binned(const float* gradient, const float* shares) {
  const Bins d;
  const auto direction = std::bit_cast<std::uint32_t>(*gradient) % kDirections;
  return hn::Mul(hn::Set(d, *gradient), hn::Load(d, shares + direction * kBins));
}

// A histogram at every second pixel of the row `on`, under a triangle of half-width 2. `carried`
// holds the share of the row above, and is left with that of the row `below`.
void BinRow(const float* on, const float* below, Index count, const float* shares,
            float* HWY_RESTRICT carried, float* HWY_RESTRICT histograms) {
  const Bins d;
  const auto two = hn::Set(d, 2.0F);
  auto on_left = hn::Zero(d);
  auto below_left = hn::Zero(d);
  for (Index i = 0; i < count; ++i) {
    const auto on_right = Binned(on + 2 * i + 1, shares);
    const auto below_right = Binned(below + 2 * i + 1, shares);
    const auto on_sum = hn::MulAdd(two, Binned(on + 2 * i, shares), hn::Add(on_left, on_right));
    const auto below_sum =
        hn::MulAdd(two, Binned(below + 2 * i, shares), hn::Add(below_left, below_right));
    const auto outer = hn::Add(hn::LoadU(d, carried + i * kBins), below_sum);
    hn::StoreU(hn::MulAdd(two, on_sum, outer), d, histograms + i * kBins);
    hn::StoreU(below_sum, d, carried + i * kBins);
    on_left = on_right;
    below_left = below_right;
  }
}

// Sums the vectors `at(1)` to `at(2 reach - 1)` under a triangle.
template <typename Tag>
HWY_INLINE auto Triangle(Tag d, int reach, auto at) {
  auto sum = hn::Zero(d);
  for (int tap = 1; tap < 2 * reach; ++tap) {
    const auto weight = static_cast<float>(reach - std::abs(tap - reach));
    sum = hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, at(tap)), sum);
  }
  return sum;
}

// A triangle of any even half-width is a weighted sum of BinRow's. Only the rows that one row of
// cells needs are kept, so they stay in the cache. A kReach other than 0 is half the cell size,
// given at compile time so that the loops unroll.
template <int kReach>
void PoolCellsOfReach(const cv::Mat1f& gradients, cv::Size size, cv::Mat1f& scratch,
                      CellGrid& grid) {
  const int reach = kReach > 0 ? kReach : grid.options.cell_px / 2;
  const int spacing = grid.options.spacing_px / 2;
  const int first = grid.first_center_px / 2;
  const int ring = 2 * reach - 1;
  const Index count = size.width / 2 + 1;
  const float* shares = (grid.options.folded ? kFoldedShares : kSignedShares).values.data();
  const auto scale = hn::Set(Bins(), 1 / static_cast<float>(reach * reach * reach * reach));
  cv::Mat1f lines = Lines(scratch, ring + 2, (count + 4 * reach) * kBins);
  float* carried = lines[ring];
  float* pooled = lines[ring + 1] + 2 * reach * kBins;
  float* out = grid.values.data();
  int next_y = 0;
  for (int row = 0; row < grid.size.height; ++row) {
    for (; next_y < first + row * spacing + reach; ++next_y) {
      float* line = lines[next_y % ring];
      if (2 * next_y > size.height) std::fill_n(line, lines.cols, 0);
      for (Index bin = 0; bin < kBins && 2 * next_y <= size.height; bin += LanesOf(Bins())) {
        BinRow(gradients[2 * next_y], gradients[2 * next_y + 1], count, shares + bin, carried + bin,
               line + bin);
      }
    }
    std::array<const float*, kMaxCellPx> taps;
    for (int tap = 1; tap <= ring; ++tap) taps[tap] = lines[(next_y + tap - 1) % ring];
    for (Index x = 0; x < count * kBins; x += LanesOf(Pixels())) {
      hn::Store(Triangle(Pixels(), reach, [&](int tap) { return taps[tap] + x; }), Pixels(),
                pooled + x);
    }
    for (Index column = 0; column < grid.size.width; ++column, out += kBins) {
      for (Index bin = 0; bin < kBins; bin += LanesOf(Bins())) {
        const float* before = pooled + (first + column * spacing - reach) * kBins + bin;
        const auto sum = Triangle(Bins(), reach, [&](int tap) { return before + tap * kBins; });
        hn::StoreU(hn::Mul(sum, scale), Bins(), out + bin);
      }
    }
  }
}

void PoolCells(const cv::Mat1f& gradients, cv::Size size, cv::Mat1f& scratch, CellGrid& grid) {
  constexpr std::array kByReach = {&PoolCellsOfReach<0>, &PoolCellsOfReach<0>, &PoolCellsOfReach<2>,
                                   &PoolCellsOfReach<3>, &PoolCellsOfReach<4>};
  const std::size_t reach = grid.options.cell_px / 2;
  kByReach[reach < kByReach.size() ? reach : 0](gradients, size, scratch, grid);
}

// The 16 cells of each patch in one row of patches.
struct PatchRow {
  // Calls `visit` with each vector of a patch's bins and its index in the descriptor.
  HWY_INLINE void ForEachBins(auto d, Index patch, auto visit) const {
    const float* corner = first + patch * step;
#pragma GCC unroll 16
    for (Index i = 0; i < kSiftDimensions; i += LanesOf(d)) {
      const Index cell = i / kBins;
      visit(hn::LoadU(d, corner + cell / 4 * down + cell % 4 * across + i % kBins), i);
    }
  }

  // The sum over a patch of `add(bins, sum)`. Two running sums halve the dependency chain.
  HWY_INLINE float Sum(auto d, Index patch, auto add) const {
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    ForEachBins(d, patch, [&](auto bins, Index) HWY_ATTR {
      even = add(bins, even);
      std::swap(even, odd);
    });
    return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  }

  const float* first;
  Index count;
  // In floats: from patch to patch, and from cell to cell within one.
  Index step;
  Index across;
  Index down;
};

// Lowe's normalisation: scale to unit length, clamp at 0.2, and scale again. Each step depends on a
// sum from the last, so each is done for a whole row of patches, which are independent.
template <typename Tag, bool kRoot>
void DescribeRow(const PatchRow row, float* HWY_RESTRICT limits, float* HWY_RESTRICT scales,
                 float* HWY_RESTRICT contrast, std::int8_t* HWY_RESTRICT descriptors) {
  const Tag d;
  const auto add = [](auto bins, auto sum) HWY_ATTR { return hn::Add(bins, sum); };
  const auto add_square = [](auto bins, auto sum) HWY_ATTR { return hn::MulAdd(bins, bins, sum); };
  for (Index patch = 0; patch < row.count; ++patch) {
    contrast[patch] = row.Sum(d, patch, add) / 16;
    limits[patch] = 0.2F * std::sqrt(row.Sum(d, patch, add_square));
  }
  for (Index patch = 0; patch < row.count; ++patch) {
    const auto limit = hn::Set(d, limits[patch]);
    const float total = row.Sum(d, patch, [&](auto bins, auto sum) HWY_ATTR {
      return kRoot ? add(hn::Min(bins, limit), sum) : add_square(hn::Min(bins, limit), sum);
    });
    // The small addition leaves a patch with no gradient at zero.
    scales[patch] = kDenseSiftLength / std::sqrt(total + (kRoot ? 1e-3F : 1e-8F));
  }
  const hn::Rebind<std::uint8_t, Tag> d8;
  auto* out = reinterpret_cast<std::uint8_t*>(descriptors);
  for (Index patch = 0; patch < row.count; ++patch, out += kSiftDimensions) {
    const float most = 127 / scales[patch];
    const auto limit = hn::Set(d, std::min(limits[patch], kRoot ? most * most : most));
    const auto scale = hn::Set(d, scales[patch]);
    row.ForEachBins(d, patch, [&](auto bins, Index index) HWY_ATTR {
      bins = kRoot ? hn::Sqrt(hn::Min(bins, limit)) : hn::Min(bins, limit);
      const auto rounded = hn::MulAdd(bins, scale, hn::Set(d, kRoundingOffset));
      hn::StoreU(hn::TruncateTo(d8, hn::BitCast(hn::RebindToUnsigned<Tag>(), rounded)), d8,
                 out + index);
    });
  }
}

void DescribePatches(const CellGrid& cells, bool root, cv::Mat1f& scratch,
                     DenseFeatures& features) {
  const int step = features.step_px / cells.options.spacing_px;
  const Index across = cells.options.cell_px / cells.options.spacing_px * kBins;
  const Index count = features.grid.width;
  cv::Mat1f lines = Lines(scratch, 2, count);
  // Where a patch's cells lie side by side, one vector may span two.
  const auto describe = across == kBins
                            ? (root ? DescribeRow<Pixels, true> : DescribeRow<Pixels, false>)
                            : (root ? DescribeRow<Bins, true> : DescribeRow<Bins, false>);
  for (int y = 0; y < features.grid.height; ++y) {
    const PatchRow row{.first = cells.cell(y * step, 0),
                       .count = count,
                       .step = step * kBins,
                       .across = across,
                       .down = across * cells.size.width};
    describe(row, lines[0], lines[1], &features.contrast[y * count],
             &features.descriptors[y * count * kSiftDimensions]);
  }
}

}  // namespace
}  // namespace wayfix::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wayfix::sift {

HWY_EXPORT(ComputeGradients);
HWY_EXPORT(PoolCells);
HWY_EXPORT(DescribePatches);

void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px, cv::Mat1f& scratch,
                      cv::Mat1f& gradients) {
  HWY_DYNAMIC_DISPATCH(ComputeGradients)(padded, size, blur_px, scratch, gradients);
}

void PoolCells(const cv::Mat1f& gradients, cv::Size size, cv::Mat1f& scratch, CellGrid& grid) {
  HWY_DYNAMIC_DISPATCH(PoolCells)(gradients, size, scratch, grid);
}

void DescribePatches(const CellGrid& cells, bool root, cv::Mat1f& scratch,
                     DenseFeatures& features) {
  HWY_DYNAMIC_DISPATCH(DescribePatches)(cells, root, scratch, features);
}

}  // namespace wayfix::sift
#endif
