#include "server/features/sparse/patch.h"

#include <algorithm>
#include <cmath>
#include <cstring>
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

// Coordinates are in fixed point, which leaves 16 bits for an octave's side.
constexpr int kFractionBits = 15;
constexpr float kUnitsPerPx = 1 << kFractionBits;

using SampleInts = std::array<std::int32_t, kSamples>;

// Where each sample lies, kept within the octave.
HWY_INLINE void LocateSamples(const Octave& octave, const PatchFrame& frame, SampleInts& xs,
                              SampleInts& ys, SampleInts& offsets) {
  constexpr float kMiddle = (kPatchSide - 1) / 2.0F;
  constexpr Ints kI;
  const float cos = kUnitsPerPx * frame.spacing * std::cos(frame.angle);
  const float sin = kUnitsPerPx * frame.spacing * std::sin(frame.angle);
  const auto step_x = hn::Set(kI, cvRound(-sin));
  const auto step_y = hn::Set(kI, cvRound(cos));
  const auto last_x = hn::Set(kI, cvRound(kUnitsPerPx * (octave.width - 1.01)));
  const auto last_y = hn::Set(kI, cvRound(kUnitsPerPx * (octave.height - 1.01)));
  const auto stride = hn::Set(kI, static_cast<int>(octave.stride));
  for (int column = 0; column < kPatchSide; column += kLanes) {
    const Vector u = hn::Iota(kD, static_cast<float>(column) - kMiddle);
    auto x =
        hn::NearestInt(hn::MulAdd(u, Splat(cos), Splat(kUnitsPerPx * frame.x + kMiddle * sin)));
    auto y =
        hn::NearestInt(hn::MulAdd(u, Splat(sin), Splat(kUnitsPerPx * frame.y - kMiddle * cos)));
    for (int i = column; i < kSamples; i += kPatchSide, x += step_x, y += step_y) {
      const auto inside_x = hn::Min(hn::Max(x, hn::Zero(kI)), last_x);
      const auto inside_y = hn::Min(hn::Max(y, hn::Zero(kI)), last_y);
      hn::Store(inside_x, kI, &xs[i]);
      hn::Store(inside_y, kI, &ys[i]);
      hn::Store(hn::ShiftRight<kFractionBits>(inside_y) * stride +
                    hn::ShiftRight<kFractionBits>(inside_x),
                kI, &offsets[i]);
    }
  }
}

HWY_INLINE Vector Fractions(const std::int32_t* coordinates) {
  const auto bits = hn::Load(Ints(), coordinates) & hn::Set(Ints(), (1 << kFractionBits) - 1);
  return hn::ConvertTo(kD, bits) * Splat(1 / kUnitsPerPx);
}

// Between the two pixels that each 32-bit number holds.
HWY_INLINE Vector MixPairs(const std::int32_t* pixels, Vector share) {
  const auto pairs = hn::Load(Ints(), pixels);
  return Mix(hn::ConvertTo(kD, hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs))),
             hn::ConvertTo(kD, hn::ShiftRight<16>(pairs)), share);
}

void Sample(const Octave& octave, const PatchFrame& frame, Patch& patch) {
  alignas(64) SampleInts xs;
  alignas(64) SampleInts ys;
  alignas(64) SampleInts offsets;
  LocateSamples(octave, frame, xs, ys, offsets);

  // Plain loads are faster than gather instructions, and overlap their cache misses.
  alignas(64) SampleInts above;
  alignas(64) SampleInts below;
  const std::int16_t* first_row = octave.Row(frame.level, 0);
  const std::int16_t* second_row = octave.Row(frame.level, 1);
#pragma GCC unroll 8
  for (int i = 0; i < kSamples; ++i) {
    std::memcpy(&above[i], first_row + offsets[i], sizeof above[i]);
    std::memcpy(&below[i], second_row + offsets[i], sizeof below[i]);
  }

  for (int i = 0; i < kSamples; i += kLanes) {
    const Vector right_share = Fractions(&xs[i]);
    hn::Store(
        Mix(MixPairs(&above[i], right_share), MixPairs(&below[i], right_share), Fractions(&ys[i])),
        kD, &patch.values[i]);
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
// harmonic k is the sum of |g| e^(ik angle), which takes only products,
// since z(k + 1) = 2 cos(angle) z(k) - z(k - 1).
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
    const Vector twice_cos = (x + x) / (length + Splat(1e-6F));
    Vector last_x = length;
    Vector last_y = Splat(0);
    real[0] += length;
#pragma GCC unroll 8
    for (int k = 1; k <= kHarmonics; ++k) {
      real[k] += x;
      imaginary[k] += y;
      const Vector next_x = hn::MulSub(twice_cos, x, last_x);
      const Vector next_y = hn::MulSub(twice_cos, y, last_y);
      last_x = x;
      last_y = y;
      x = next_x;
      y = next_y;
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
