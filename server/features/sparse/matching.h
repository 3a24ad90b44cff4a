#pragma once

#include <span>
#include <vector>

#include "server/features/kernels/packed_vectors.h"
#include "server/features/sparse/short_descriptor.h"
#include "server/map/features.h"

namespace wayfix {

struct FeatureMatch {
  int stored = 0;  // Index among the descriptors given to Match.
  int frame = 0;   // Index among the frame's features.
  // Between unit-length descriptors: 0 for twins, about 0.7 by chance.
  float distance = 0;
  // `distance` over that of the frame's next nearest feature.
  float ratio = 0;
};

// Finds stored features in one frame. The ratio test (Lowe 2004, §7.1) is
// against the frame's second best, so stored duplicates never cancel each
// other, and several of them may match one frame feature. Immutable, so threads
// may share one instance.
template <typename Vector>
class BasicFeatureMatcher {
 public:
  explicit BasicFeatureMatcher(std::span<const Vector> frame);

  // The matches whose ratio is below `max_ratio`, in the order of `stored`.
  // None if the frame has fewer than two features.
  std::vector<FeatureMatch> Match(std::span<const Vector> stored, float max_ratio = 0.8F) const;

 private:
  PackedVectors frame_;
};

using FeatureMatcher = BasicFeatureMatcher<Descriptor>;
using ShortFeatureMatcher = BasicFeatureMatcher<ShortDescriptor>;

// In the units of FeatureMatch::distance.
float DescriptorDistance(const Descriptor& a, const Descriptor& b);
float DescriptorDistance(const ShortDescriptor& a, const ShortDescriptor& b);

}  // namespace wayfix
