#include "server/place/views/codebook.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "server/features/kernels/dot_products.h"
#include "server/place/views/patch_clusters.h"

namespace wayfix {
namespace {

// There are few regions across the picture, since a change of heading or lane moves things
// sideways.
constexpr int kRegionsAcross = 2;
constexpr int kRegionsDown = 4;
static_assert(kRegionsAcross * kRegionsDown * Codebook::kCenters == kCodeWords);
static_assert(kPatchDimensions == 64, "each centre of each region fills one word of a code");

// A sign counts if its number is above this share of the root mean square.
constexpr float kMinMagnitude = 0.7F;

// Interleaves the words, so that a code's sketch (its first words) has every region and every
// centre.
int WordOf(int region, int center) {
  constexpr int kShares = kCodeWords / kSketchWords;
  return (region + center) % kShares * kSketchWords +
         (region * Codebook::kCenters + center) / kShares;
}

float SumOfSquares(std::span<const float> values) {
  const std::size_t count = values.size();
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += values[i] * values[i];
  return sum;
}

// Bit i is flags[i], which is 0 or 1.
std::uint64_t PackBits(const std::array<std::uint8_t, 64>& flags) {
  std::uint64_t bits = 0;
  for (int i = 0; i < 64; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &flags[i], sizeof eight);
    bits |= (eight * 0x0102040810204080 >> 56) << i;
  }
  return bits;
}

}  // namespace

Codebook::Codebook(std::vector<std::int8_t> centers, std::vector<float> mean)
    : centers_(std::move(centers)),
      mean_(std::move(mean)),
      packed_(PackedVectors::ForEuclideanDistance(centers_, kPatchDimensions)) {}

Codebook Codebook::Train(std::span<const Patches> pictures) {
  Codebook codebook(ClusterPatches(pictures, kCenters), std::vector<float>(kNumbers));
  // Adding two to the count keeps a map of one picture from subtracting that picture from itself.
  const float share = 1.0F / (pictures.size() + 2);
  for (const Patches& patches : pictures) {
    const std::vector<float> vlad = codebook.Vlad(patches);
    for (int i = 0; i < kNumbers; ++i) codebook.mean_[i] += share * vlad[i];
  }
  return codebook;
}

std::vector<float> Codebook::Vlad(const Patches& patches) const {
  std::vector<BestMatch> nearest(patches.size());
  FindBest(patches.descriptors, packed_, nearest);
  std::vector<float> vlad(kNumbers);
  for (int patch = 0; patch < patches.size(); ++patch) {
    const int center = nearest[patch].column;
    const std::int8_t* descriptor = patches.descriptor(patch).data();
    const std::int8_t* origin = &centers_[center * kPatchDimensions];
    std::array<float, kPatchDimensions> residual;
    for (int i = 0; i < kPatchDimensions; ++i) residual[i] = descriptor[i] - origin[i];

    const float x = (patches.positions[patch].x + 0.5F) / patches.grid.width;
    const float y = (patches.positions[patch].y + 0.5F) / patches.grid.height * (kRegionsDown - 1);
    const int top = static_cast<int>(y);
    for (int row = top; row <= top + 1; ++row) {
      for (int column = 0; column < kRegionsAcross; ++column) {
        const float weight = (1 - std::abs(x - column)) * (1 - std::abs(y - row));
        float* sum = &vlad[WordOf(row * kRegionsAcross + column, center) * kPatchDimensions];
        for (int i = 0; i < kPatchDimensions; ++i) sum[i] += weight * residual[i];
      }
    }
  }
  // Each sum is shortened to the root of its length, so that a repeated texture does not dominate.
  std::array<float, kCodeWords> lengths;
  float total = 1e-6F;
  for (int word = 0; word < kCodeWords; ++word) {
    lengths[word] = std::sqrt(SumOfSquares({&vlad[word * kPatchDimensions], kPatchDimensions}));
    total += lengths[word];
  }
  for (int word = 0; word < kCodeWords; ++word) {
    const float scale = 1 / std::sqrt((lengths[word] + 1e-6F) * total);
    for (int i = 0; i < kPatchDimensions; ++i) vlad[word * kPatchDimensions + i] *= scale;
  }
  return vlad;
}

FrameCode Codebook::Encode(const Patches& patches) const {
  std::vector<float> vlad = Vlad(patches);
  for (int i = 0; i < kNumbers; ++i) vlad[i] -= mean_[i];
  const float threshold = kMinMagnitude * std::sqrt(SumOfSquares(vlad) / kNumbers);
  FrameCode code;
  for (int word = 0; word < kCodeWords; ++word) {
    const float* numbers = &vlad[word * kPatchDimensions];
    std::array<std::uint8_t, kPatchDimensions> positive;
    std::array<std::uint8_t, kPatchDimensions> large;
    for (int i = 0; i < kPatchDimensions; ++i) {
      positive[i] = numbers[i] > 0 ? 1 : 0;
      large[i] = std::abs(numbers[i]) > threshold ? 1 : 0;
    }
    code.signs[word] = PackBits(positive);
    code.counts[word] = PackBits(large);
    code.counted += std::popcount(code.counts[word]);
  }
  return code;
}

}  // namespace wayfix
