// The survey check: whether a pass's poses, range and calibration fit its pictures. It matches
// pairs of views without their poses, and tests hypotheses about the usual mistakes against those
// matches.
#pragma once

#include <span>
#include <string>

#include "server/mapping/view_features.h"

namespace wayfix {

struct PassVerdict {
  enum class Fit {
    kConsistent,
    kUntested,      // Too little motion or texture to tell. The geometry is used as given.
    kContradicted,  // The pass gives places, and no poses.
  };

  Fit fit = Fit::kUntested;
  // What is wrong, what would fit, and how to apply it. A consistent pass may have a slight error.
  std::string finding;
};

// `pass` holds one pass's calibrated and posed views, in order. Reads the features of a bounded
// sample of them, and fails only if those cannot be read.
absl::StatusOr<PassVerdict> CheckPass(std::span<const View* const> pass,
                                      const FeatureReader& features);

}  // namespace wayfix
