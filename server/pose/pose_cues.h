#pragma once

#include <array>

namespace wayfix {

// What is measured of a pose, for a fitted model to weigh. Each is bounded, and is meant to be
// about linear in the log odds that the pose is right.
enum PoseCue {
  kPoseBias,        // Always 1.
  kLogInliers,      // Of separate spots, up to 200.
  kLogDistinctive,  // Of 1 + those that looks alone would match. Tiles and bricks give few.
  // The log of the inliers over the points expected in view or, if they are fewer, over the frame's
  // features in the cells that expect points.
  kLogFoundShare,
  // Of the frame's features in the cells that expect points, the share in cells that have inliers.
  kExpectedExplained,
  // The same of all the frame's features. A poster explains only a part.
  kPictureExplained,
  kResidual,          // The inliers' root mean square error, in standard deviations.
  kShadeCorrelation,  // Of the frame's light and dark with the keyframes'; 0 where they have none.
  kLogSigma,          // Of the position's standard deviation over the depth, within [0.001, 1].
  kFollowsLast,       // 1 at the last frame's pose, falling to 0 with distance and with its age.
  kLandmarksAlone,    // 1 if no keyframe expects a point in the picture.
};

inline constexpr std::array kPoseCueNames = {"bias",
                                             "log_inliers",
                                             "log_distinctive",
                                             "log_found_share",
                                             "expected_explained",
                                             "picture_explained",
                                             "residual",
                                             "shade_correlation",
                                             "log_sigma",
                                             "follows_last",
                                             "landmarks_alone"};

using PoseCues = std::array<float, kPoseCueNames.size()>;

}  // namespace wayfix
