#include "server/features/sparse/matching.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "server/features/kernels/dot_products.h"
#include "server/features/sparse/patch.h"

namespace wayfix {
namespace {

template <typename Vector>
int SquaredDistance(const Vector& a, const Vector& b) {
  int sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    // 16-bit differences let the compiler multiply and add in pairs.
    const auto difference = static_cast<std::int16_t>(a[i] - b[i]);
    sum += difference * difference;
  }
  return sum;
}

float UnitDistance(int squared) {
  return std::sqrt(static_cast<float>(std::max(squared, 0))) / sift::kDescriptorLength;
}

PackedVectors PackFrame(std::span<const Descriptor> frame) {
  return PackedVectors::ForEuclideanDistance(Flatten(frame), sizeof(Descriptor));
}

// Halved, the numbers are within kShortMagnitude, which the fastest kernel needs. The lost bit
// moves a descriptor by about 0.02, a tenth of the distance of a good match.
PackedVectors PackFrame(std::span<const ShortDescriptor> frame) {
  std::vector<ShortDescriptor> halves(frame.begin(), frame.end());
  std::vector<std::int32_t> biases;
  biases.reserve(halves.size());
  for (ShortDescriptor& half : halves) {
    for (std::int8_t& value : half) value = static_cast<std::int8_t>(value >> 1);
    biases.push_back(-SquaredDistance(half, ShortDescriptor{}));
  }
  return {Flatten<ShortDescriptor>(halves), sizeof(ShortDescriptor), biases};
}

// With either packing, |a - b|^2 = |a|^2 - kScoreFactor score(a, b).
template <typename Vector>
constexpr int kScoreFactor = std::is_same_v<Vector, ShortDescriptor> ? 4 : 2;

}  // namespace

template <typename Vector>
BasicFeatureMatcher<Vector>::BasicFeatureMatcher(std::span<const Vector> frame)
    : frame_(PackFrame(frame)) {}

template <typename Vector>
std::vector<FeatureMatch> BasicFeatureMatcher<Vector>::Match(std::span<const Vector> stored,
                                                             float max_ratio) const {
  std::vector<FeatureMatch> matches;
  if (frame_.size() < 2) return matches;
  std::vector<BestMatch> best(stored.size());
  FindBestTwo(Flatten(stored), frame_, best);
  for (int i = 0; i < std::ssize(stored); ++i) {
    const int squared_length = SquaredDistance(stored[i], Vector{});
    const float first = UnitDistance(squared_length - kScoreFactor<Vector> * best[i].score);
    const float second = UnitDistance(squared_length - kScoreFactor<Vector> * best[i].second_score);
    if (first < max_ratio * second) {
      matches.push_back(
          {.stored = i, .frame = best[i].column, .distance = first, .ratio = first / second});
    }
  }
  return matches;
}

template class BasicFeatureMatcher<Descriptor>;
template class BasicFeatureMatcher<ShortDescriptor>;

float DescriptorDistance(const ShortDescriptor& a, const ShortDescriptor& b) {
  return UnitDistance(SquaredDistance(a, b));
}

float DescriptorDistance(const Descriptor& a, const Descriptor& b) {
  return UnitDistance(SquaredDistance(a, b));
}

}  // namespace wayfix
