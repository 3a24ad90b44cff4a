#include "server/place/views/patches.h"

#include <algorithm>
#include <cmath>

#include "common/status.h"
#include "server/features/kernels/dot_products.h"
#include "server/place/views/bytes.h"

namespace wayfix {

absl::StatusOr<Patches> Patches::Parse(std::string_view bytes) {
  Patches patches;
  if (!bytes::Take(bytes, patches.grid) || !bytes::Take(bytes, patches.positions) ||
      !bytes::Take(bytes, patches.descriptors) || !bytes::Take(bytes, patches.rarities) ||
      patches.rarities.size() != patches.positions.size() ||
      patches.descriptors.size() != patches.positions.size() * kPatchDimensions) {
    return DataLoss("a view's patches are damaged");
  }
  // A model of format 1 may have been trained with an impossible camera, which counts as none.
  constexpr float kMostSteps = 1e7F;
  if (PatchGrid& grid = patches.grid;
      !(std::abs(grid.center_x) + std::abs(grid.center_y) + std::abs(grid.focal) < kMostSteps)) {
    grid = {grid.width, grid.height, (grid.width - 1.0F) / 2, (grid.height - 1.0F) / 2};
  }
  return patches;
}

std::string Patches::Serialize() const {
  std::string out;
  bytes::Append(out, grid);
  bytes::Append(out, positions);
  bytes::Append(out, descriptors);
  bytes::Append(out, rarities);
  return out;
}

PackedPatches::PackedPatches(const Patches& patches)
    : grid(patches.grid),
      positions(patches.positions),
      descriptors(patches.descriptors, kPatchDimensions),
      rarities(patches.rarities) {}

absl::StatusOr<PackedPatches> PackedPatches::Parse(std::string_view bytes) {
  ASSIGN_OR_RETURN(const Patches patches, Patches::Parse(bytes));
  return PackedPatches(patches);
}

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
