#include "server/place/views/patches.h"

#include <algorithm>
#include <cmath>

#include "server/features/kernels/dot_products.h"

namespace wayfix {

PackedPatches::PackedPatches(const Patches& patches)
    : grid(patches.grid),
      positions(patches.positions),
      descriptors(patches.descriptors, kPatchDimensions),
      rarities(patches.rarities) {}

std::size_t PackedPatches::bytes() const {
  return sizeof *this + std::span(positions).size_bytes() + std::span(rarities).size_bytes() +
         descriptors.groups().size_bytes() + 2 * descriptors.biases().size_bytes();
}

void QuantizeDirection(std::span<const float, kPatchDimensions> direction,
                       std::int8_t* descriptor) {
  float squares = 1e-12F;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < kPatchDimensions; ++i) squares += direction[i] * direction[i];
  const float scale = kPatchLength / std::sqrt(squares);
#pragma omp simd
  for (int i = 0; i < kPatchDimensions; ++i) {
    // Truncation rounds to nearest once the value is positive.
    const auto rounded = static_cast<std::int16_t>(static_cast<int>(direction[i] * scale + 256.5F));
    descriptor[i] = static_cast<std::int8_t>(
        std::clamp<std::int16_t>(rounded - 256, -kShortMagnitude, kShortMagnitude));
  }
}

}  // namespace wayfix
