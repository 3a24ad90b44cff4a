#pragma once

#include <optional>
#include <vector>

#include "server/map/ids.h"

namespace wayfix {

enum class FrameStatus {
  kLocalized,
  kAmbiguous,
  kUnknownPlace,
  kFeatureless,
  kNoModel,
  kSkipped,
  kBadFrame,
};

struct Candidate {
  PlaceId place;
  ViewId view;             // The closest; none in the paper recipe.
  double probability = 0;  // The probability that the camera is at or near the view.
  // The turn about the vertical, counter-clockwise, from the view's heading to the camera's.
  std::optional<double> heading_offset_rad;
};

struct PlaceVotes {
  PlaceId place;
  int votes = 0;
};

// Where a frame was taken, with the evidence.
struct PlaceAnswer {
  FrameStatus status = FrameStatus::kNoModel;
  PlaceId place;                      // Set only when localized.
  std::vector<Candidate> candidates;  // Best first: the belief's separate locations.
  std::vector<PlaceVotes> votes;      // Most first.
  int possible_votes = 0;
  std::vector<ViewId> similar_views;  // Up to ten, best first, by this frame alone.
  double off_map_probability = 0;
};

// What the landmarks recognised in a frame say about where the camera is.
struct LandmarkEvidence {
  PlaceId place;  // Where the camera was when the landmark was learned.
  int inliers = 0;
};

}  // namespace wayfix
