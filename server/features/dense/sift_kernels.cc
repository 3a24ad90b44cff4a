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
Index GradientStride(cv::Size size) { return size.width + kSlack; }
cv::Size HistogramCount(cv::Size size) { return size / 2 + cv::Size(1, 1); }

// The centre, near and far weights of a five-tap Gaussian.
std::array<float, 3> BlurTaps(float sigma) {
  const float near = sigma > 0 ? std::exp(-0.5F / (sigma * sigma)) : 0;
  const float far = near * near * near * near;
  const float sum = 1 + 2 * near + 2 * far;
  return {1 / sum, near / sum, far / sum};
}

// Blurs the middle of the five rows at `top`. Output x is input x + 2.
void BlurRow(const std::uint8_t* top, Index stride, Index width, const std::array<float, 3>& taps,
             float* HWY_RESTRICT column_sums, float* HWY_RESTRICT blurred) {
  const Pixels d;
  const hn::RebindToSigned<Pixels> di;
  const hn::Rebind<std::uint8_t, Pixels> d8;
  const auto center = hn::Set(d, taps[0]);
  const auto near = hn::Set(d, taps[1]);
  const auto far = hn::Set(d, taps[2]);
  for (Index x = 0; x < width + 4; x += LanesOf(d)) {
    const auto row = [&](int y) HWY_ATTR {
      return hn::PromoteTo(di, hn::LoadU(d8, top + y * stride + x));
    };
    auto sum = hn::Mul(center, hn::ConvertTo(d, row(2)));
    sum = hn::MulAdd(near, hn::ConvertTo(d, hn::Add(row(1), row(3))), sum);
    sum = hn::MulAdd(far, hn::ConvertTo(d, hn::Add(row(0), row(4))), sum);
    hn::StoreU(sum, d, column_sums + x);
  }
  for (Index x = 0; x < width; x += LanesOf(d)) {
    const auto at = [&](int dx) HWY_ATTR { return hn::LoadU(d, column_sums + x + dx); };
    auto sum = hn::Mul(center, at(2));
    sum = hn::MulAdd(near, hn::Add(at(1), at(3)), sum);
    hn::StoreU(hn::MulAdd(far, hn::Add(at(0), at(4)), sum), d, blurred + x);
  }
}

// atan2 in 256ths of a turn, within a fifth of one.
HWY_INLINE auto Direction(hn::Vec<Pixels> dx, hn::Vec<Pixels> dy) {
  const Pixels d;
  const auto across = hn::Abs(dx);
  const auto down = hn::Abs(dy);
  const auto ratio =
      hn::Div(hn::Min(across, down), hn::Max(hn::Max(across, down), hn::Set(d, 1e-9F)));
  auto angle = hn::Mul(ratio, hn::NegMulAdd(hn::Set(d, 11.12F), ratio, hn::Set(d, 43.12F)));
  angle = hn::IfThenElse(hn::Gt(down, across), hn::Sub(hn::Set(d, 64.0F), angle), angle);
  angle = hn::IfThenElse(hn::Lt(dx, hn::Zero(d)), hn::Sub(hn::Set(d, 128.0F), angle), angle);
  return hn::NearestInt(hn::CopySignToAbs(angle, dy));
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
    // The floor keeps the direction's bits from making a slow denormal.
    const auto squared = hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Set(d, 1e-20F)));
    const auto magnitude = hn::Mul(hn::Set(d, 0.5F), hn::Sqrt(squared));
    const auto packed = hn::Or(hn::AndNot(low_bits, hn::BitCast(di, magnitude)),
                               hn::And(low_bits, Direction(dx, dy)));
    hn::StoreU(hn::BitCast(d, packed), d, gradients + x);
  }
}

void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px,
                      std::vector<float>& scratch, std::vector<float>& gradients) {
  const Index stride = GradientStride(size);
  const Index line = padded.cols;
  scratch.assign(4 * line, 0);
  gradients.resize(stride * (size.height + 3));
  std::fill_n(gradients.begin(), stride, 0);
  std::fill(gradients.end() - 2 * stride, gradients.end(), 0);
  const auto taps = BlurTaps(blur_px);
  const auto blurred = [&](int y) { return &scratch[(1 + y % 3) * line]; };
  for (int y = 0; y < size.height + 2; ++y) {
    BlurRow(padded.ptr(y), static_cast<Index>(padded.step[0]), size.width + 2, taps, scratch.data(),
            blurred(y));
    if (y < 2) continue;
    float* row = &gradients[(y - 1) * stride];
    GradientRow(blurred(y - 2), blurred(y - 1), blurred(y), size.width, row + 1);
    row[0] = row[size.width + 1] = row[size.width + 2] = 0;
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

// One row of histograms from the pixel rows `on` it and `below` it. `carried`
// holds the share of the row above, and is left with that of `below`.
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

void BinGradients(const std::vector<float>& gradients, cv::Size size, bool folded,
                  std::vector<float>& scratch, std::vector<float>& histograms) {
  const Index stride = GradientStride(size);
  const cv::Size count = HistogramCount(size);
  const float* shares = (folded ? kFoldedShares : kSignedShares).values.data();
  scratch.assign(count.width * kBins, 0);
  histograms.resize(count.area() * kBins + kSlack);
  for (Index y = 0; y < count.height; ++y) {
    const float* on = &gradients[(2 * y + 1) * stride + 1];
    for (Index bin = 0; bin < kBins; bin += LanesOf(Bins())) {
      BinRow(on, on + stride, count.width, shares + bin, &scratch[bin],
             &histograms[y * count.width * kBins + bin]);
    }
  }
}

// Sums 2 reach - 1 vectors, `stride` apart around `center`, under a triangle.
template <typename Tag>
HWY_INLINE auto Triangle(Tag d, const float* center, Index stride, Index reach, Index first,
                         Index last) {
  auto sum = hn::Zero(d);
  for (Index tap = first; tap <= last; ++tap) {
    const auto weight = static_cast<float>(reach - std::abs(tap));
    sum = hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, center + tap * stride), sum);
  }
  return sum;
}

// A kReach other than 0 is half the cell size, known in time to unroll by.
template <int kReach>
void PoolCellsOfReach(const std::vector<float>& histograms, cv::Size size,
                      std::vector<float>& scratch, CellGrid& grid) {
  const cv::Size count = HistogramCount(size);
  const Index reach = kReach > 0 ? kReach : grid.options.cell_px / 2;
  const Index spacing = grid.options.spacing_px / 2;
  const Index first = grid.first_center_px / 2;
  const Index width = count.width * kBins;
  const auto scale = hn::Set(Bins(), 1 / static_cast<float>(reach * reach * reach * reach));
  scratch.assign(width + 2 * reach * kBins + kSlack, 0);
  float* line = &scratch[reach * kBins];
  float* out = grid.values.data();
  for (Index row = 0; row < grid.size.height; ++row) {
    const Index y = first + row * spacing;
    const Index top = std::max(1 - reach, -y);
    const Index bottom = std::min(reach - 1, count.height - 1 - y);
    const bool inside = bottom - top == 2 * reach - 2;
    for (Index x = 0; x < width; x += LanesOf(Pixels())) {
      const float* center = &histograms[y * width + x];
      hn::StoreU(inside ? Triangle(Pixels(), center, width, reach, 1 - reach, reach - 1)
                        : Triangle(Pixels(), center, width, reach, top, bottom),
                 Pixels(), line + x);
    }
    std::fill_n(line + width, kSlack, 0);
    for (Index column = 0; column < grid.size.width; ++column, out += kBins) {
      const float* center = line + (first + column * spacing) * kBins;
      for (Index bin = 0; bin < kBins; bin += LanesOf(Bins())) {
        const auto sum = Triangle(Bins(), center + bin, kBins, reach, 1 - reach, reach - 1);
        hn::StoreU(hn::Mul(sum, scale), Bins(), out + bin);
      }
    }
  }
}

void PoolCells(const std::vector<float>& histograms, cv::Size size, std::vector<float>& scratch,
               CellGrid& grid) {
  constexpr std::array kByReach = {&PoolCellsOfReach<0>, &PoolCellsOfReach<0>, &PoolCellsOfReach<2>,
                                   &PoolCellsOfReach<3>, &PoolCellsOfReach<4>};
  const std::size_t reach = grid.options.cell_px / 2;
  kByReach[reach < kByReach.size() ? reach : 0](histograms, size, scratch, grid);
}

// Lowe's normalisation: unit length, no number above 0.2, unit length again.
// Returns the patch's contrast.
template <bool kRoot>
HWY_INLINE float DescribePatch(const float* corner, Index across, Index down,
                               std::int8_t* HWY_RESTRICT descriptor) {
  const Bins d;
  const auto each = [&](auto visit) HWY_ATTR {
    for (Index bin = 0; bin < kBins; bin += LanesOf(d)) {
#pragma GCC unroll 16
      for (Index cell = 0; cell < 16; ++cell) {
        visit(hn::LoadU(d, corner + cell / 4 * down + cell % 4 * across + bin), cell * kBins + bin);
      }
    }
  };
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  each([&](auto value, Index) HWY_ATTR {
    sum = hn::Add(sum, value);
    squares = hn::MulAdd(value, value, squares);
  });
  const auto limit = hn::Mul(hn::Set(d, 0.2F), hn::Sqrt(hn::SumOfLanes(d, squares)));
  // The start leaves a patch with no gradient at zero.
  auto total = hn::Set(d, kRoot ? 1e-4F : 1e-9F);
  each([&](auto value, Index) HWY_ATTR {
    value = hn::Min(value, limit);
    total = kRoot ? hn::Add(total, value) : hn::MulAdd(value, value, total);
  });
  const auto scale =
      hn::Div(hn::Set(d, float{kDenseSiftLength}), hn::Sqrt(hn::SumOfLanes(d, total)));
  const hn::Rebind<std::int8_t, Bins> d8;
  each([&](auto value, Index index) HWY_ATTR {
    value = hn::Min(value, limit);
    if (kRoot) value = hn::Sqrt(value);
    hn::StoreU(hn::DemoteTo(d8, hn::NearestInt(hn::Mul(value, scale))), d8, descriptor + index);
  });
  return hn::GetLane(hn::SumOfLanes(d, sum)) / 16;
}

void DescribePatches(const CellGrid& cells, bool root, DenseFeatures& features) {
  const int step = features.step_px / cells.options.spacing_px;
  const Index across = cells.options.cell_px / cells.options.spacing_px * kBins;
  const Index down = across * cells.size.width;
  std::int8_t* descriptor = features.descriptors.data();
  float* contrast = features.contrast.data();
  const cv::Size grid = features.grid;
  for (int row = 0; row < grid.height; ++row) {
    for (int column = 0; column < grid.width; ++column) {
      const float* corner = cells.cell(row * step, column * step);
      *contrast++ = root ? DescribePatch<true>(corner, across, down, descriptor)
                         : DescribePatch<false>(corner, across, down, descriptor);
      descriptor += kSiftDimensions;
    }
  }
}

}  // namespace
}  // namespace wayfix::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wayfix::sift {

HWY_EXPORT(ComputeGradients);
HWY_EXPORT(BinGradients);
HWY_EXPORT(PoolCells);
HWY_EXPORT(DescribePatches);

void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px,
                      std::vector<float>& scratch, std::vector<float>& gradients) {
  HWY_DYNAMIC_DISPATCH(ComputeGradients)(padded, size, blur_px, scratch, gradients);
}

void BinGradients(const std::vector<float>& gradients, cv::Size size, bool folded,
                  std::vector<float>& scratch, std::vector<float>& histograms) {
  HWY_DYNAMIC_DISPATCH(BinGradients)(gradients, size, folded, scratch, histograms);
}

void PoolCells(const std::vector<float>& histograms, cv::Size size, std::vector<float>& scratch,
               CellGrid& grid) {
  HWY_DYNAMIC_DISPATCH(PoolCells)(histograms, size, scratch, grid);
}

void DescribePatches(const CellGrid& cells, bool root, DenseFeatures& features) {
  HWY_DYNAMIC_DISPATCH(DescribePatches)(cells, root, features);
}

}  // namespace wayfix::sift
#endif
