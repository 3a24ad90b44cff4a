#include "server/features/sparse/matching.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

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

}  // namespace

template <typename Vector>
BasicFeatureMatcher<Vector>::BasicFeatureMatcher(std::span<const Vector> frame)
    : frame_(PackedVectors::ForEuclideanDistance(Flatten(frame), sizeof(Vector))) {}

template <typename Vector>
std::vector<FeatureMatch> BasicFeatureMatcher<Vector>::Match(std::span<const Vector> stored,
                                                             float max_ratio) const {
  std::vector<FeatureMatch> matches;
  if (frame_.size() < 2) return matches;
  std::vector<BestMatch> best(stored.size());
  FindBestTwo(Flatten(stored), frame_, best);
  for (int i = 0; i < std::ssize(stored); ++i) {
    const int squared_length = SquaredDistance(stored[i], Vector{});
    const float first = UnitDistance(squared_length - 2 * best[i].score);
    const float second = UnitDistance(squared_length - 2 * best[i].second_score);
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
