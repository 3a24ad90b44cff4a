#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/features/kernels/packed_vectors.h"

namespace wayfix {

// The step from one patch to the next in the working image. Positions are counted in these steps.
inline constexpr int kPatchStepPx = 8;
inline constexpr int kPatchDimensions = 64;
// The length of a patch's descriptor. It is a short vector, as dot_products.h has it.
inline constexpr int kPatchLength = 128;

struct PatchPosition {
  std::int16_t x = 0;
  std::int16_t y = 0;

  bool operator==(const PatchPosition&) const = default;
};

// How a picture's patches lie, in steps.
struct PatchGrid {
  int width = 0;
  int height = 0;
  // Where the optical axis meets the picture.
  float center_x = 0;
  float center_y = 0;
  float focal = 0;  // 0 if unknown.
};

// The patches of one picture that are worth matching, row by row.
struct Patches {
  int size() const { return static_cast<int>(positions.size()); }
  std::span<const std::int8_t> descriptor(int patch) const {
    return std::span(descriptors).subspan(std::size_t{kPatchDimensions} * patch, kPatchDimensions);
  }

  PatchGrid grid;
  std::vector<PatchPosition> positions;
  std::vector<std::int8_t> descriptors;  // kPatchDimensions for each position.
  std::vector<float> rarities;           // Up to 1 for each position; see CommonPatches.
};

// A view's patches as the part cache keeps them, ready to be matched.
struct PackedPatches {
  explicit PackedPatches(const Patches& patches);

  std::size_t bytes() const;

  PatchGrid grid;
  std::vector<PatchPosition> positions;
  PackedVectors descriptors;
  std::vector<float> rarities;
};

inline int Dot(std::span<const std::int8_t> a, std::span<const std::int8_t> b) {
  int sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// Writes `direction` as a descriptor: of length kPatchLength, or zero if it has none.
void QuantizeDirection(std::span<const float, kPatchDimensions> direction, std::int8_t* descriptor);

}  // namespace wayfix
