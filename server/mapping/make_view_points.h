#pragma once

#include <span>

#include "server/mapping/track_points.h"
#include "server/mapping/view_features.h"
#include "server/structure/view_points.h"

namespace wayfix {

// The points of a posed view, whose decoded picture is `frame`: those of its tracks, and those that
// its depth alone gives. `depth_scale` multiplies every depth.
ViewPoints MakeViewPoints(const View& view, const Frame& frame, const ViewFeatures& features,
                          std::span<const TrackedPoint> tracked = {}, const SensorNoise& noise = {},
                          double depth_scale = 1);

}  // namespace wayfix
