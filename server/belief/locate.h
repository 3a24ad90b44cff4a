// The place stage of a frame's way. Pure functions: no threads, disk or clock.
#pragma once

#include <span>
#include <vector>

#include "common/frame_decoder.h"
#include "server/belief/belief.h"
#include "server/belief/place_options.h"
#include "server/map/place_answer.h"
#include "server/map/pose_belief.h"
#include "server/model/model.h"

namespace wayfix {

// What a frame's picture says, before landmarks are matched.
struct PlaceEvidence {
  // The belief's and this frame's leading places, best first, for choosing the scope.
  std::vector<WeightedPlace> leading_places;

  bool featureless = false;
  std::vector<PlaceVotes> votes;
  int possible_votes = 0;
  std::vector<Comparison> comparisons;  // Best first.
  Belief belief;                        // With this frame.
};

struct PlaceContext {
  const Model& model;
  const Topology& topology;
  const Belief& last_belief;
  const PoseBelief* pose_belief;  // Null if the robot sent none.
  const PlaceOptions& options;
};

struct Located {
  PlaceAnswer answer;
  Belief belief;
};

// The least that the place stage needs decoded.
FrameNeeds PlaceNeeds();

// Fails only if a part of the model cannot be read.
absl::StatusOr<PlaceEvidence> ObservePlace(const Frame& frame, const PlaceContext& context);

// Landmarks sway this answer but stay out of the belief. The belief chose where to look for them,
// so they would confirm it from frame to frame.
Located Locate(const PlaceEvidence& evidence, std::span<const LandmarkEvidence> landmarks,
               const PlaceContext& context);

}  // namespace wayfix
