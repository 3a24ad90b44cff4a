// The place stage of the `default` recipe: from a frame's picture and poses to one verdict.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/belief/belief.h"
#include "server/pipeline/measurements.h"
#include "server/pipeline/options.h"
#include "server/place/search/match_history.h"
#include "server/place/search/warp_search.h"

namespace wayfix {

// What a stream remembers from frame to frame about where it is. It starts empty.
struct PlaceMemory {
  struct Camera {
    Mount mount;
    std::optional<ViewCode> picture;  // The code of its last frame that was not a repeat.
    MatchHistory history;             // Up to and including that picture.
    MatchHistory earlier_history;     // Up to the picture before it.
    RivalScores rival_scores;
  };

  Belief belief;
  std::map<PlaceId, double> pose_belief_odds;  // The last frame's, which `belief` leaves out.
  std::map<int, Camera> cameras;
  std::uint64_t model_version = 0;  // The model whose stations the histories refer to.
};

struct PlaceContext {
  const MapSnapshot& map;         // With a model of this recipe.
  const PoseBelief* pose_belief;  // Null if the robot sent none.
  const PipelineOptions& options;
  std::optional<double> travel;  // By odometry, as in Moment.
  double map_probability = 1;    // The probability of this map among the stream's maps.
};

// What a frame's picture says, before its features are matched.
struct PlaceObservation {
  bool featureless = false;
  Moment moment;
  std::vector<PlaceVotes> votes;
  int possible_votes = 0;
  std::vector<Comparison> comparisons;  // Best first.
  Warp warp;                            // Of the picture that they were made with.
  PlaceMemory memory;                   // Its belief is the frame's prior.
  // The probability, by appearance, that the camera has just driven on from where it was.
  double continuity = 0;

  // Where to look for landmarks and for a pose, best first.
  std::vector<WeightedPlace> leading_places;
  std::vector<ViewId> likely_views;
  std::vector<ViewId> similar_views;
};

// Fails only if a part of the model cannot be read.
absl::StatusOr<PlaceObservation> ObservePlace(const Frame& frame, const PlaceMemory& memory,
                                              const PlaceContext& context);

struct Located {
  PlaceAnswer answer;
  const PoseHypothesis* pose = nullptr;  // The verified one that lies at the fix, if any.
  std::vector<Measurement> measurements;
  PlaceMemory memory;
};

// `poses` is null if none was sought. Landmarks choose among places for this answer, but stay out
// of the belief: it chose where to look for them, so they would confirm it from frame to frame.
Located Locate(const PlaceObservation& observation, const PoseFindings* poses,
               std::span<const LandmarkEvidence> landmarks, const PlaceContext& context);

}  // namespace wayfix
