#include "server/place/views/common_patches.h"

#include <algorithm>
#include <array>

#include "server/features/kernels/dot_products.h"
#include "server/place/views/patch_clusters.h"

namespace wayfix {
namespace {

// Rarity falls from 1 to its least as the cosine with the nearest common patch rises between these.
constexpr float kRareCosine = 0.55F;
constexpr float kCommonCosine = 0.85F;
constexpr float kLeastRarity = 0.05F;
// With fewer pictures, the clusters would be their own patches, and every patch would be common.
constexpr int kMinPicturesToCluster = 12;

}  // namespace

CommonPatches::CommonPatches(std::vector<std::int8_t> descriptors)
    : descriptors_(std::move(descriptors)), packed_(descriptors_, kPatchDimensions) {}

CommonPatches CommonPatches::Train(std::span<const Patches> pictures) {
  const int count = std::min<int>(kCount, kCount * pictures.size() / kMinPicturesToCluster);
  std::vector<std::int8_t> centers = ClusterPatches(pictures, count);
  centers.resize(std::size_t{kCount} * kPatchDimensions);
  for (auto center = centers.begin(); center != centers.end(); center += kPatchDimensions) {
    std::array<float, kPatchDimensions> direction;
    std::copy_n(center, kPatchDimensions, direction.begin());
    QuantizeDirection(direction, &*center);
  }
  return CommonPatches(std::move(centers));
}

void CommonPatches::Rate(Patches& patches) const {
  std::vector<BestMatch> nearest(patches.size());
  FindBest(patches.descriptors, packed_, nearest);
  patches.rarities.clear();
  for (const BestMatch& match : nearest) {
    const float cosine = match.score / float{kPatchLength * kPatchLength};
    patches.rarities.push_back(
        std::clamp((kCommonCosine - cosine) / (kCommonCosine - kRareCosine), kLeastRarity, 1.0F));
  }
}

}  // namespace wayfix
