// The landmark stage, in the order that the pipeline calls it. Both functions are pure: they use no
// threads, disk or clock. If a frame's changes conflict with another robot's, both run again on the
// same features and memory.
#pragma once

#include <span>

#include "server/landmark/context.h"
#include "server/landmark/matches.h"
#include "server/landmark/outcome.h"

namespace wayfix {

// Chooses the scope and looks for its landmarks. Fails only if a shard cannot be read.
absl::StatusOr<LandmarkMatches> MatchLandmarks(const LandmarkContext& context,
                                               const FrameIndex& index,
                                               std::span<const WeightedPlace> leading_places);

// Reports the sightings and, if `context.learning`, works out what the frame changes in the map.
absl::StatusOr<LandmarkOutcome> LearnLandmarks(const LandmarkContext& context,
                                               const FrameIndex& index,
                                               const LandmarkMatches& matches,
                                               const LearningContext& learning);

}  // namespace wayfix
