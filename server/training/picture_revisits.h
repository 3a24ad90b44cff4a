// Finds revisits from pictures, for the parts of a route that have no poses.
#pragma once

#include <span>

#include "server/place/views/view_encoder.h"
#include "server/training/route_step.h"
#include "server/training/training_run.h"

namespace wayfix {

// Sets `facing`, and `revisits` for the stretches without a place that follow another visit's
// pictures. Two views that both have poses are never matched, since lookalikes that lie apart are
// twins. `codes` has one for each step.
absl::Status FindRevisitsByPicture(const TrainingRun& run, const ViewEncoder& encoder,
                                   std::span<const FrameCode> codes, std::span<RouteStep> route);

}  // namespace wayfix
