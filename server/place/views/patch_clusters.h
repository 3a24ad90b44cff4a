#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/place/views/patches.h"

namespace wayfix {

// `count` k-means centres of the pictures' descriptors, one after another. They are zero if the
// pictures have no patches.
std::vector<std::int8_t> ClusterPatches(std::span<const Patches> pictures, int count);

}  // namespace wayfix
