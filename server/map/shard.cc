#include "server/map/shard.h"

#include <algorithm>

namespace wayfix {

const Landmark* Shard::Find(LandmarkId id) const {
  const auto found = std::ranges::lower_bound(landmarks, id, {}, &Landmark::id);
  return found != landmarks.end() && found->id == id ? &*found : nullptr;
}

std::size_t Shard::bytes() const {
  constexpr std::size_t kFeatureBytes =
      sizeof(Keypoint) + sizeof(Descriptor) + sizeof(SegmentationSet) + sizeof(cv::Vec3f);
  std::size_t total = sizeof(Shard) + landmarks.size() * (sizeof(Landmark) + sizeof(Looks));
  for (const Landmark& landmark : landmarks) {
    total += landmark.neighbours.size() * sizeof(Neighbour);
    for (const Appearance& appearance : landmark.looks->appearances) {
      total += sizeof(Appearance) + appearance.features.size() * kFeatureBytes;
    }
  }
  return total;
}

}  // namespace wayfix
