#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/map/features.h"

namespace wayfix {

// A descriptor's smoothest components over its cells and directions, in the same units. The rest is
// the detail that a change of viewpoint destroys first, so this matches as well in a fraction of
// the time and memory.
using ShortDescriptor = std::array<std::int8_t, 48>;

std::vector<ShortDescriptor> Shorten(std::span<const Descriptor> descriptors);

// Descriptors of either length as the rows that the 8-bit kernels take.
template <typename Vector>
std::span<const std::int8_t> Flatten(std::span<const Vector> descriptors) {
  return {reinterpret_cast<const std::int8_t*>(descriptors.data()), descriptors.size_bytes()};
}

}  // namespace wayfix
