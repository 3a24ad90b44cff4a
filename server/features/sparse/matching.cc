#include "server/features/sparse/matching.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "server/features/kernels/dot_products.h"
#include "server/features/sparse/patch.h"

namespace wayfix {
namespace {

constexpr int kDimensions = sizeof(Descriptor);

std::span<const std::int8_t> Flatten(std::span<const Descriptor> descriptors) {
  return {reinterpret_cast<const std::int8_t*>(descriptors.data()), descriptors.size_bytes()};
}

int SquaredDistance(const Descriptor& a, const Descriptor& b) {
  int sum = 0;
  for (int i = 0; i < kDimensions; ++i) {
    // 16-bit differences let the compiler multiply and add in pairs.
    const auto difference = static_cast<std::int16_t>(a[i] - b[i]);
    sum += difference * difference;
  }
  return sum;
}

float UnitDistance(int squared) {
  return std::sqrt(static_cast<float>(std::max(squared, 0))) / sift::kDescriptorLength;
}

}  // namespace

FeatureMatcher::FeatureMatcher(std::span<const Descriptor> frame)
    : frame_(PackedVectors::ForEuclideanDistance(Flatten(frame), kDimensions)) {}

std::vector<FeatureMatch> FeatureMatcher::Match(std::span<const Descriptor> stored,
                                                float max_ratio) const {
  std::vector<FeatureMatch> matches;
  if (frame_.size() < 2) return matches;
  std::vector<BestMatch> best(stored.size());
  FindBestTwo(Flatten(stored), frame_, best);
  for (int i = 0; i < std::ssize(stored); ++i) {
    const int squared_length = SquaredDistance(stored[i], Descriptor{});
    const float first = UnitDistance(squared_length - 2 * best[i].score);
    const float second = UnitDistance(squared_length - 2 * best[i].second_score);
    if (first < max_ratio * second) {
      matches.push_back(
          {.stored = i, .frame = best[i].column, .distance = first, .ratio = first / second});
    }
  }
  return matches;
}

float DescriptorDistance(const Descriptor& a, const Descriptor& b) {
  return UnitDistance(SquaredDistance(a, b));
}

}  // namespace wayfix
