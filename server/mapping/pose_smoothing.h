#pragma once

#include "server/mapping/bundle.h"

namespace wayfix {

// Takes the jitter out of the priors of an adjusted bundle's new views, and tightens them to match.
//
// Pictures give the motion from one view to the next far better than given poses do. Over many
// views they drift, through small errors in the calibration, where the given poses are the map's
// frame by definition. So the part of the corrections that varies quickly along a pass is the given
// poses' jitter, and the part that varies slowly is the pictures' drift. Each prior is moved by the
// first alone. Views that no tracks link to the next ones keep their priors.
void SmoothPriors(Bundle& bundle, const AdjustmentOptions& options);

}  // namespace wayfix
