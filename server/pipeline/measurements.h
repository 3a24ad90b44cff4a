// Joins what appearance and geometry found in a frame, station by station.
#pragma once

#include <span>
#include <vector>

#include "server/evidence/evidence.h"
#include "server/pipeline/map_snapshot.h"
#include "server/pose/find_poses.h"

namespace wayfix {

// The log odds from which a pose is verified.
double VerifiedLogOdds();

// The keyframe that stood nearest to a pose and faced most like it, if possible in the place where
// the pose lies. Null if there is none within a few metres.
const Keyframe* NearestKeyframe(const Rigid3& map_from_camera, const MapSnapshot& map);

// `poses` is null if none was sought. `map` has a model of the default recipe.
std::vector<Measurement> Measure(std::span<const Comparison> comparisons, const PoseFindings* poses,
                                 const MapSnapshot& map);

}  // namespace wayfix
