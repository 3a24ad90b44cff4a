#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/place/views/patches.h"

namespace wayfix {

// The kinds of patch that a map is full of, straight edges above all. Any two corridors align by
// these, so they count for less. Immutable.
class CommonPatches {
 public:
  static constexpr int kCount = 256;

  // kCount descriptors.
  explicit CommonPatches(std::vector<std::int8_t> descriptors);
  static CommonPatches Train(std::span<const Patches> pictures);

  // Sets each patch's rarity.
  void Rate(Patches& patches) const;

  const std::vector<std::int8_t>& descriptors() const { return descriptors_; }

 private:
  std::vector<std::int8_t> descriptors_;
  PackedVectors packed_;
};

}  // namespace wayfix
