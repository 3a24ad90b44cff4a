#include "server/features/sparse/patch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/features/sparse/patch.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "server/features/sparse/patch_tables.h"

HWY_BEFORE_NAMESPACE();
namespace wayfix::sift::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kPatchSide>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr Floats kD;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kD));
constexpr int kSamples = kPatchSide * kPatchSide;
constexpr int kCells = 4;
constexpr int kDirections = 8;
constexpr int kCellPitch = 3;
constexpr int kDimensions = kCells * kCells * kDirections;

HWY_INLINE Vector Splat(float value) { return hn::Set(kD, value); }
HWY_INLINE Vector Load(const float* from) { return hn::LoadU(kD, from); }
HWY_INLINE float Total(Vector v) { return hn::GetLane(hn::SumOfLanes(kD, v)); }
HWY_INLINE Vector Mix(Vector a, Vector b, Vector share) { return hn::MulAdd(b - a, share, a); }

// Between the pixels at `offsets` bytes and their right-hand neighbours, which
// one 32-bit gather fetches together.
HWY_INLINE Vector MixPairs(const std::int16_t* pixels, hn::Vec<Ints> offsets, Vector share) {
  const auto pairs =
      hn::GatherOffset(Ints(), reinterpret_cast<const std::int32_t*>(pixels), offsets);
  return Mix(hn::ConvertTo(kD, hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs))),
             hn::ConvertTo(kD, hn::ShiftRight<16>(pairs)), share);
}

void Sample(const Octave& octave, const PatchFrame& frame, Patch& patch) {
  constexpr float kMiddle = (kPatchSide - 1) / 2.0F;
  const float cos = frame.spacing * std::cos(frame.angle);
  const float sin = frame.spacing * std::sin(frame.angle);
  const Vector last_x = Splat(static_cast<float>(octave.width) - 1.01F);
  const Vector last_y = Splat(static_cast<float>(octave.height) - 1.01F);
  const auto stride = hn::Set(Ints(), static_cast<int>(octave.stride));
  const std::int16_t* pixels = octave.Row(frame.level, 0);
  for (int column = 0; column < kPatchSide; column += kLanes) {
    const Vector u = hn::Iota(kD, static_cast<float>(column) - kMiddle);
    Vector x = hn::MulAdd(u, Splat(cos), Splat(frame.x + kMiddle * sin));
    Vector y = hn::MulAdd(u, Splat(sin), Splat(frame.y - kMiddle * cos));
    for (int i = column; i < kSamples; i += kPatchSide) {
      const Vector inside_x = hn::Min(hn::ZeroIfNegative(x), last_x);
      const Vector inside_y = hn::Min(hn::ZeroIfNegative(y), last_y);
      const auto left = hn::ConvertTo(Ints(), inside_x);
      const auto top = hn::ConvertTo(Ints(), inside_y);
      const auto offsets = hn::ShiftLeft<1>(top * stride + left);
      const Vector right_share = inside_x - hn::ConvertTo(kD, left);
      hn::Store(Mix(MixPairs(pixels, offsets, right_share),
                    MixPairs(pixels + octave.stride, offsets, right_share),
                    inside_y - hn::ConvertTo(kD, top)),
                kD, &patch.values[i]);
      x -= Splat(sin);
      y += Splat(cos);
    }
  }
}

// Central differences at sample `i`, which is not in the first or last row.
// `window` is zero in the first and last columns, where they wrap around.
HWY_INLINE void Gradient(const Patch& patch, const Patch& window, int i, Vector& x, Vector& y) {
  const float* at = &patch.values[i];
  const Vector weight = Load(&window.values[i]);
  x = (Load(at + 1) - Load(at - 1)) * weight;
  y = (Load(at + kPatchSide) - Load(at - kPatchSide)) * weight;
}

// The smoothed histogram of gradient directions, through its Fourier series:
// harmonic k is the sum of |g| e^(ik angle), which takes only products.
void HistogramDirections(const Patch& patch, DirectionHistogram& histogram) {
  const PatchTables& tables = GetPatchTables();
  // On Arm, std::array's constructor is not compiled for the vector target.
  Vector real[kHarmonics + 1];
  Vector imaginary[kHarmonics + 1];
  for (int harmonic = 0; harmonic <= kHarmonics; ++harmonic) {
    real[harmonic] = imaginary[harmonic] = Splat(0);
  }
  for (int i = kPatchSide; i < kSamples - kPatchSide; i += kLanes) {
    Vector x;
    Vector y;
    Gradient(patch, tables.orientation_window, i, x, y);
    const Vector length = hn::Sqrt(hn::MulAdd(x, x, y * y));
    const Vector inverse = Splat(1) / (length + Splat(1e-6F));
    const Vector cos = x * inverse;
    const Vector sin = y * inverse;
    real[0] += length;
#pragma GCC unroll 8
    for (int k = 1; k <= kHarmonics; ++k) {
      real[k] += x;
      imaginary[k] += y;
      const Vector turned_x = hn::NegMulAdd(y, sin, x * cos);
      y = hn::MulAdd(x, sin, y * cos);
      x = turned_x;
    }
  }
  histogram.fill(0);
  for (int k = 0; k <= kHarmonics; ++k) {
    const Vector a = Splat(Total(real[k]));
    const Vector b = Splat(Total(imaginary[k]));
    for (int bin = 0; bin < kDirectionBins; bin += kLanes) {
      hn::StoreU(Load(&histogram[bin]) + a * Load(&tables.cosines[k][bin]) +
                     b * Load(&tables.sines[k][bin]),
                 kD, &histogram[bin]);
    }
  }
}

// Splits each gradient into its parts along the two nearest of 8 directions,
// and writes them `kPatchSide` apart.
HWY_INLINE void SplitByDirection(Vector x, Vector y, float* out) {
  const Vector diagonal = Splat(std::numbers::sqrt2_v<float>);
#pragma GCC unroll 4
  for (std::ptrdiff_t direction = 0; direction < kDirections; direction += 2) {
    hn::Store(hn::Max(x - hn::Abs(y), Splat(0)), kD, out + direction * kPatchSide);
    hn::Store(hn::Max(hn::Min(x, y), Splat(0)) * diagonal, kD, out + (direction + 1) * kPatchSide);
    const Vector turned_y = hn::Neg(x);
    x = y;
    y = turned_y;
  }
}

// Weighs five values `step` apart by a triangle: the bilinear share of a cell.
HWY_INLINE Vector Pool(const float* first, std::ptrdiff_t step) {
  return hn::MulAdd(Splat(3), Load(first + 2 * step),
                    hn::MulAdd(Splat(2), Load(first + step) + Load(first + 3 * step),
                               Load(first) + Load(first + 4 * step)));
}

void HistogramCells(const Patch& patch, float* HWY_RESTRICT cells) {
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kDirections} * kPatchSide;
  const Patch& window = GetPatchTables().descriptor_window;
  alignas(64) std::array<float, (kPatchSide - 2) * kRow> split;
  for (int i = kPatchSide; i < kSamples - kPatchSide; i += kLanes) {
    Vector x;
    Vector y;
    Gradient(patch, window, i, x, y);
    SplitByDirection(x, y, &split[(i / kPatchSide - 1) * kRow + i % kPatchSide]);
  }
  alignas(64) std::array<float, kCells * kRow + kPatchSide> bands;
  for (int i = 0; i < kCells * kRow; i += kLanes) {
    hn::Store(Pool(&split[i / kRow * kCellPitch * kRow + i % kRow], kRow), kD, &bands[i]);
  }
  std::fill_n(&bands[kCells * kRow], kPatchSide, 0);
  for (int i = 0; i < kCells * kRow; i += kLanes) {
    hn::Store(Pool(&bands[i + 1], 1), kD, &split[i]);
  }
#pragma GCC unroll 128
  for (int i = 0; i < kDimensions; ++i) {
    const int cell = i / kDirections;
    cells[i] = split[cell / kCells * kRow + i % kDirections * std::ptrdiff_t{kPatchSide} +
                     cell % kCells * std::ptrdiff_t{kCellPitch}];
  }
}

void DescribePatch(const Patch& patch, Descriptor& descriptor) {
  constexpr float kMaxShare = 0.2F;  // Of the length. Lowe 2004, §6.1.
  alignas(64) std::array<float, kDimensions> cells;
  HistogramCells(patch, cells.data());
  Vector squares = Splat(0);
  for (int i = 0; i < kDimensions; i += kLanes) {
    squares = hn::MulAdd(Load(&cells[i]), Load(&cells[i]), squares);
  }
  const Vector cap = Splat(kMaxShare * std::sqrt(Total(squares)));
  Vector sum = Splat(1e-6F);
  for (int i = 0; i < kDimensions; i += kLanes) {
    sum += hn::Min(Load(&cells[i]), cap);
  }
  const Vector scale = Splat(kDescriptorLength * kDescriptorLength / Total(sum));
  const hn::Rebind<std::int8_t, Floats> bytes;
  for (int i = 0; i < kDimensions; i += kLanes) {
    const Vector root = hn::Sqrt(hn::Min(Load(&cells[i]), cap) * scale);
    hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(root)), bytes,
               reinterpret_cast<std::int8_t*>(&descriptor[i]));
  }
}

}  // namespace wayfix::sift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wayfix::sift {

HWY_EXPORT(Sample);
HWY_EXPORT(HistogramDirections);
HWY_EXPORT(DescribePatch);

Patch SamplePatch(const Octave& octave, const PatchFrame& frame) {
  Patch patch;
  HWY_DYNAMIC_DISPATCH(Sample)(octave, frame, patch);
  return patch;
}

Orientations FindOrientations(const Patch& patch) {
  constexpr float kRivalShare = 0.8F;
  constexpr float kBinAngle = 2 * std::numbers::pi_v<float> / kDirectionBins;
  DirectionHistogram histogram;
  HWY_DYNAMIC_DISPATCH(HistogramDirections)(patch, histogram);
  const float lowest_peak = kRivalShare * std::ranges::max(histogram);
  Orientations found;
  std::array<float, 2> heights{};
  for (int bin = 0; bin < kDirectionBins; ++bin) {
    const float height = histogram[bin];
    if (height < lowest_peak || height <= heights[1]) continue;
    const float before = histogram[(bin + kDirectionBins - 1) % kDirectionBins];
    const float after = histogram[(bin + 1) % kDirectionBins];
    if (height <= before || height < after) continue;
    const float offset = (before - after) / (2 * (before - 2 * height + after));
    const float peak = static_cast<float>(bin + kDirectionBins) + offset;
    heights[1] = height;
    found.angles[1] = kBinAngle * std::fmod(peak, float{kDirectionBins});
    if (heights[1] > heights[0]) {
      std::swap(heights[0], heights[1]);
      std::swap(found.angles[0], found.angles[1]);
    }
    found.count = std::min(found.count + 1, 2);
  }
  return found;
}

Descriptor Describe(const Patch& patch) {
  Descriptor descriptor;
  HWY_DYNAMIC_DISPATCH(DescribePatch)(patch, descriptor);
  return descriptor;
}

}  // namespace wayfix::sift
#endif
