#pragma once

#include <array>

#include "server/features/sparse/patch.h"

namespace wayfix::sift {

inline constexpr int kDirectionBins = 32;
inline constexpr int kHarmonics = 7;

using DirectionHistogram = std::array<float, kDirectionBins>;

// The constants that the kernels in patch.cc share between instruction sets.
struct PatchTables {
  // Gaussian weights of each sample's gradient, zero on the patch's rim.
  Patch orientation_window;
  Patch descriptor_window;
  // Each harmonic's value at each bin, damped to smooth the histogram.
  std::array<DirectionHistogram, kHarmonics + 1> cosines;
  std::array<DirectionHistogram, kHarmonics + 1> sines;
};

const PatchTables& GetPatchTables();

}  // namespace wayfix::sift
