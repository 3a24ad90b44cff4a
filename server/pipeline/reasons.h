// Why a frame got no fix, or a fix no pose, in words that suggest a remedy.
#pragma once

#include <string>

#include "server/pipeline/map_snapshot.h"
#include "server/pipeline/options.h"
#include "server/pose/find_poses.h"

namespace wayfix {

// Empty for a fix, and without a model. `poses` is null if none was sought.
std::string WhyNoFix(const PlaceAnswer& answer, const PoseFindings* poses, const MapSnapshot& map,
                     double map_probability);

// For a frame whose verified pose, in `place`, is not where odometry says.
std::string WhyContradicted(PlaceId place, const MapSnapshot& map);

// For a metric pose belief on a map whose frame was solved.
void AddIgnoredPoseBelief(std::string& reason);

// For a fix that has no pose. `imprecise` is its verified pose, if that was too uncertain to
// report.
std::string WhyNoPose(const Frame& frame, const PlaceAnswer& answer,
                      const PoseHypothesis* imprecise, const MapSnapshot& map,
                      const PipelineOptions& options);

}  // namespace wayfix
