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
  // How far from where a rough pose puts it a point is sought, and how unlike it may look.
  float window_px = 8;
  float max_distance = 0.45F;
  double inlier_sigmas = 2.5;
  // Of the separate spots that match with no pose to go by. Fewer can agree by chance.
  int min_inliers = 12;
  // A link's matches share the errors of the points and the calibration, so together they weigh as
  // much as this many independent ones.
  double independent_matches = 12;
  // What each metre between the two views adds. The points' own errors of scale and shape grow with
  // it, and keypoints shift as they are seen from another side.
  PoseNoise noise_per_m = {0.02, 0.3 * kDegree};
  // A link that is less certain than this says too little to be checked.
  PoseNoise max_noise = {0.3, 5 * kDegree};
};

struct LoopOptions {
  // Each node is compared with the most similar view of this many other stretches of the survey. A
  // node that is still cut off then tries this many more.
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
