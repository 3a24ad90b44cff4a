#pragma once

#include <functional>

#include <absl/status/status.h>

#include "server/mapping/bundle.h"

namespace wayfix {

// How large the reprojection errors of right matches may be at the start, in standard deviations.
// It is the first scale of the robust loss. One that is wider than necessary lets things that
// move, such as a passer-by, pull the poses into a wrong minimum.
inline constexpr double kRoughPoseSigmas = 32;    // For a localizer's poses, or a pose graph's.
inline constexpr double kAdjustedPoseSigmas = 8;  // For poses that were fitted to these pictures.

// Bundle adjustment: moves the views that are not fixed until their tracks agree, as far as their
// priors allow. It also estimates each view's keypoint noise and each pass's depth scale. Progress
// goes to `proceed`, and an error from that stops the work and is returned.
absl::Status AdjustBundle(Bundle& bundle, const AdjustmentOptions& options,
                          double first_loss_sigmas,
                          const std::function<absl::Status(int done, int total)>& proceed);

}  // namespace wayfix
