#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/place/views/patches.h"
#include "server/place/views/view_code.h"

namespace wayfix {

// Sums a picture's patches into a code. Each patch adds its difference from the nearest centre to
// that centre's sum (VLAD) in each of 2 x 4 overlapping regions. Immutable.
class Codebook {
 public:
  static constexpr int kCenters = 32;
  static constexpr int kNumbers = kCodeWords * kPatchDimensions;

  // kCenters descriptors, and the kNumbers of the map's mean VLAD vector.
  Codebook(std::vector<std::int8_t> centers, std::vector<float> mean);
  static Codebook Train(std::span<const Patches> pictures);

  FrameCode Encode(const Patches& patches) const;

  const std::vector<std::int8_t>& centers() const { return centers_; }
  const std::vector<float>& mean() const { return mean_; }

 private:
  std::vector<float> Vlad(const Patches& patches) const;

  std::vector<std::int8_t> centers_;
  std::vector<float> mean_;
  PackedVectors packed_;
};

}  // namespace wayfix
