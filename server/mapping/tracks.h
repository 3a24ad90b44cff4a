#pragma once

#include <span>
#include <vector>

#include "server/mapping/pair_matching.h"

namespace wayfix {

// Two views, by index, and their matches.
struct MatchedPair {
  int first = 0;
  int second = 0;
  std::vector<KeypointMatch> matches;
};

// A keypoint of a track. JoinTracks sets only which one it is.
struct Observation {
  int view = 0;
  int keypoint = 0;
  cv::Point2f pixel;
  float sigma_px = 0;
  float depth_m = 0;  // 0 where unknown.
};

// The keypoints that show one point: two or more, in order of view.
using PointTrack = std::vector<Observation>;

// Joins matches into tracks. A match that would put two keypoints of one view into a track is
// refused, so the surest pairs should come first.
std::vector<PointTrack> JoinTracks(int view_count, std::span<const MatchedPair> pairs);

}  // namespace wayfix
