#include "server/map/shard.h"

namespace wayfix {

std::size_t Shard::bytes() const {
  std::size_t total = sizeof(Shard) + landmarks.size() * sizeof(Landmark);
  for (const Landmark& landmark : landmarks) {
    for (const Appearance& appearance : landmark.looks->appearances) {
      total += sizeof(Appearance) +
               appearance.features.size() * (sizeof(Keypoint) + sizeof(Descriptor) + 1);
    }
  }
  return total;
}

}  // namespace wayfix
