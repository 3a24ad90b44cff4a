// Why a frame got no fix, or a fix no pose, in words that suggest a remedy.
#pragma once

#include <string>

#include "common/frame.h"
#include "server/map/place_answer.h"
#include "server/pipeline/map_snapshot.h"
#include "server/pipeline/options.h"

namespace wayfix {

// Empty for a fix, and without a model.
std::string WhyNoFix(const PlaceAnswer& answer, const MapSnapshot& map);

// For a fix that has no pose.
std::string WhyNoPose(const Frame& frame, const PlaceAnswer& answer, const MapSnapshot& map,
                      const PipelineOptions& options);

}  // namespace wayfix
