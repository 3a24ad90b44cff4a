#pragma once

#include <functional>

#include <absl/status/status.h>

#include "server/mapping/bundle.h"

namespace wayfix {

// Bundle adjustment: moves the views that are not fixed until their tracks agree, as far as their
// priors allow. It also estimates each view's keypoint noise and each pass's depth scale. Progress
// goes to `proceed`, and an error from that stops the work and is returned.
absl::Status AdjustBundle(Bundle& bundle, const AdjustmentOptions& options,
                          const std::function<absl::Status(int done, int total)>& proceed);

}  // namespace wayfix
