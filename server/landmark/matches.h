#pragma once

#include <optional>
#include <vector>

#include "server/landmark/matching/review.h"
#include "server/map/point_match.h"

namespace wayfix {

// What MatchLandmarks found in a frame.
struct LandmarkMatches {
  std::vector<LandmarkEvidence> evidence;  // For the belief.
  std::vector<PointMatch> points;          // For the pose.
  int shards_searched = 0;
  int landmarks_searched = 0;

  // The rest is for LearnLandmarks.
  Scope scope;
  FrameMotion motion;
  LandmarkSearch search;
  std::vector<Sighting> displaced;
  std::vector<Duplicate> duplicates;
  std::optional<Attention> attention;  // If the search used it; without the regions recognised.
};

}  // namespace wayfix
