#include "server/place/views/patch_clusters.h"

#include <algorithm>
#include <cmath>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

constexpr int kRounds = 6;

}  // namespace

std::vector<std::int8_t> ClusterPatches(std::span<const Patches> pictures, int count) {
  std::vector<std::int8_t> descriptors;
  for (const Patches& patches : pictures) {
    descriptors.insert(descriptors.end(), patches.descriptors.begin(), patches.descriptors.end());
  }
  const std::size_t patches = descriptors.size() / kPatchDimensions;
  std::vector<std::int8_t> centers(std::size_t{kPatchDimensions} * count);
  if (patches == 0) return centers;
  for (int center = 0; center < count; ++center) {
    std::copy_n(&descriptors[center * patches / count * kPatchDimensions], kPatchDimensions,
                &centers[center * kPatchDimensions]);
  }
  std::vector<BestMatch> nearest(patches);
  for (int round = 0; round < kRounds; ++round) {
    FindBest(descriptors, PackedVectors::ForEuclideanDistance(centers, kPatchDimensions), nearest);
    std::vector<int> sums(centers.size());
    std::vector<int> members(count);
    for (std::size_t patch = 0; patch < patches; ++patch) {
      const int center = nearest[patch].column;
      ++members[center];
      for (int i = 0; i < kPatchDimensions; ++i) {
        sums[center * kPatchDimensions + i] += descriptors[patch * kPatchDimensions + i];
      }
    }
    for (std::size_t i = 0; i < centers.size(); ++i) {
      if (const int size = members[i / kPatchDimensions]; size > 0) {
        centers[i] = static_cast<std::int8_t>(std::lround(static_cast<double>(sums[i]) / size));
      }
    }
  }
  return centers;
}

}  // namespace wayfix
