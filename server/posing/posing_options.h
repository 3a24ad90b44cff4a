#pragma once

#include "server/mapping/mapping_options.h"

namespace wayfix {

// The random errors of odometry, as standard deviations. Variances add up along the way, so these
// are what one metre, or one radian of turning, leaves. SensorNoise has the systematic errors.
struct OdometryDrift {
  double position_m = 0.02;
  double heading_rad = 0.3 * kDegree;
  double heading_after_turn_rad = 0.7 * kDegree;
  // Gravity or the floor keeps roll and pitch from drifting much.
  double tilt_rad = 0.05 * kDegree;
};

struct LinkOptions {
  // Looser than Lowe's 0.8, because scale and angle weed out the extra false matches.
  float max_ratio = 0.9F;
  // Guided matching: the search radius around a point's projection, and the largest distance
  // between descriptors.
  float window_px = 8;
  float max_distance = 0.45F;
  double inlier_sigmas = 2.5;
  // The least number of inliers, at distinct pixels, among the matches found without a pose. Fewer
  // can agree by chance.
  int min_inliers = 12;
  // A link's matches share the errors of the points and the calibration, so together they weigh as
  // much as this many independent ones.
  double independent_matches = 12;
  // The noise that each metre between the two views adds to a link. The points' errors of scale and
  // shape matter more with distance, and keypoints shift when seen from another side.
  PoseNoise noise_per_m = {0.02, 0.3 * kDegree};
  // A link that is less certain than this is dropped, since no gate could tell that it is false.
  PoseNoise max_noise = {0.3, 5 * kDegree};
};

struct LoopOptions {
  // Each node is verified against the most similar view of this many other stretches of the survey.
  // A node whose piece is still not joined then tries this many more.
  int candidates = 5;
  int further_candidates = 12;
  // The inliers that a link and those beside it must have between them.
  int min_support = 50;
  // The squared Mahalanobis distance of a loop's gap, in six dimensions, above which it is false.
  double gate = 25;
};

struct PosingOptions {
  // A view within this separation of the last node follows that node. See PairOptions.
  double node_separation_rad = 0.1;
  OdometryDrift odometry;
  LinkOptions links;
  LoopOptions loops;
};

}  // namespace wayfix
