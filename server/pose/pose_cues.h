#pragma once

#include <array>

namespace wayfix {

// What is measured of a pose, for a fitted model to weigh. Each is bounded, and is meant to be
// about linear in the log odds that the pose is right.
//
// A pose that sees its points from where the keyframes saw them should find the whole picture as it
// was, and one from another side cannot. So the cues that compare the picture with the map are
// multiplied by the closeness: the inliers' mean Matchability, or 0 with landmarks alone.
enum PoseCue {

  kLogInliers,  // Of separate spots, up to 200.
  // Of the matches found near where the pose puts their points, the share that are inliers. It is
  // low for chance fits, and where only the texture is the same.
  kInlierShare,
  // The closeness times the share of the expected matches that lie in cells of the picture without
  // any inlier. A poster, or a corridor with the same walls and other doors, leaves many.
  kUnexplained,
  // The closeness times -log(1.05 - r), for the correlation r of the frame's light and dark with
  // the keyframes'.
  kShadeAgreement,
  kFollowsLast,  // 1 at the last frame's pose, falling to 0 with distance and with its age.
  kPoseCueCount,
};

using PoseCues = std::array<float, kPoseCueCount>;

}  // namespace wayfix
