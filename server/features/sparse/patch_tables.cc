#include "server/features/sparse/patch_tables.h"

#include <cmath>
#include <numbers>

namespace wayfix::sift {
namespace {

constexpr double kOrientationSigma = 3;   // Samples.
constexpr double kDescriptorSigma = 6;    // Half the width of the four cells.
constexpr double kDirectionSigma = 0.27;  // Radians of histogram smoothing.

Patch GaussianWindow(double sigma) {
  constexpr double kMiddle = (kPatchSide - 1) / 2.0;
  Patch window{};
  for (int y = 1; y < kPatchSide - 1; ++y) {
    for (int x = 1; x < kPatchSide - 1; ++x) {
      const double radius = std::hypot(x - kMiddle, y - kMiddle) / sigma;
      window.values[y * kPatchSide + x] = static_cast<float>(std::exp(-radius * radius / 2));
    }
  }
  return window;
}

PatchTables MakeTables() {
  PatchTables tables{};
  tables.orientation_window = GaussianWindow(kOrientationSigma);
  tables.descriptor_window = GaussianWindow(kDescriptorSigma);
  for (int k = 0; k <= kHarmonics; ++k) {
    const double gain = k == 0 ? 0.5 : std::exp(-std::pow(k * kDirectionSigma, 2) / 2);
    for (int bin = 0; bin < kDirectionBins; ++bin) {
      const double phase = 2 * std::numbers::pi * k * bin / kDirectionBins;
      tables.cosines[k][bin] = static_cast<float>(gain * std::cos(phase));
      tables.sines[k][bin] = static_cast<float>(gain * std::sin(phase));
    }
  }
  return tables;
}

}  // namespace

const PatchTables& GetPatchTables() {
  static const PatchTables kTables = MakeTables();
  return kTables;
}

}  // namespace wayfix::sift
