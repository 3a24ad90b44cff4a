#pragma once

#include <cmath>

#include "common/geometry.h"

namespace wayfix {

// The standard deviations of a pose, along and about each axis.
struct PoseNoise {
  double position_m = 0;
  double rotation_rad = 0;
};

struct PairOptions {
  // The typical distance to what a camera sees indoors. Moving this far changes the picture about
  // as much as turning by a radian, so the two combine into the separation of two views:
  //
  //   separation² = (distance / scene_depth_m)² + turn²
  double scene_depth_m = 3;
  // A view is paired with this many later ones of its pass: the next two, and then each at least
  // twice as many views on, and at twice the separation, as the one before.
  int along_pass = 4;
  double first_separation_rad = 0.1;
  // It is also paired with the nearest view of this many other visits to its surroundings.
  int other_visits = 3;
  // Two views of a pass belong to one visit if the separations of the steps between them add up to
  // less than this.
  double visit_length_rad = 0.6;
  // Beyond either of these, SIFT matches too little to be worth trying.
  double max_distance_m = 4;
  double max_turn_rad = 0.9;
};

struct MatchOptions {
  // The ratio test's limit (Lowe 2004, §7.1). It is looser than his 0.8, because the test of
  // neighbouring matches below removes most mistakes.
  float max_ratio = 0.85F;
  // A match needs this many others that move as its own change of scale and angle predicts.
  int min_support = 3;
  float support_radius_share = 0.25F;  // Of the picture's diagonal.
  // How far a supporting match may lie from its predicted position, as a share of the distance
  // between the two matches. It allows for slanted surfaces and for steps in depth.
  float support_error_share = 0.3F;
  // How far the given poses of two views may be off, relative to each other, before matches that
  // contradict them are rejected.
  double pose_slack_m = 0.3;
  double pose_slack_rad = 0.1;
  int min_matches = 10;  // Fewer can agree by chance.
};

struct SensorNoise {
  // A keypoint's position is good to a part of a pixel, and to a share of its own size.
  double keypoint_px = 0.5;
  double keypoint_scale_share = 0.2;
  // Range sensors err by a share of the depth and, where they triangulate, in its inverse.
  double depth_share = 0.008;
  double inverse_depth_per_m = 0.003;
  // The error of scale that all of a pass's depths have in common.
  double depth_scale_share = 0.02;
  // The errors that all of a pass's odometry has in common: of its scale, of its heading for each
  // metre driven, and of the size of its turns.
  double odometry_scale_share = 0.02;
  double odometry_veer_rad_per_m = 0.1 * kDegree;
  double odometry_turn_share = 0.01;

  double KeypointSigmaPx(double scale_px) const {
    return std::hypot(keypoint_px, keypoint_scale_share * scale_px);
  }
  double InverseDepthSigma(double inverse_depth) const {
    return std::hypot(inverse_depth_per_m, depth_share * inverse_depth);
  }
};

struct AdjustmentOptions {
  PoseNoise given_noise = {0.05, kDegree};  // A particle filter's.
  // A view that was solved before is held this firmly, since robots rely on where it is.
  PoseNoise solved_noise = {0.003, kDegree / 16};
  // A view's keypoints share the errors of its calibration and its shutter, so together they are
  // given the weight of this many independent keypoints.
  double independent_keypoints = 25;
  // The standard deviation of the window over which the given poses' jitter is averaged out.
  // 0 leaves the priors as they are.
  double smoothing_views = 3;
  // Tracks are chosen until each cell of this grid over each view has `tracks_per_cell` of them.
  int grid_columns = 6;
  int grid_rows = 4;
  int tracks_per_cell = 3;
  // The solver's cost grows with the square of a track's length, so longer tracks are split.
  int max_track_views = 16;
  int iterations_per_round = 6;
};

struct PointOptions {
  double max_error_sigmas = 4;  // A keypoint with a larger reprojection error leaves its track.
  // A point constrains a camera's position if the standard deviation of its range is at most this
  // share of the range.
  double max_range_sigma_share = 0.25;
  // Any other point is kept only if it is known to be further than this. It then constrains the
  // camera's orientation.
  double far_m = 10;
  int min_points = 12;  // A view is a keyframe if this many of its points constrain its position.
  int max_covisible = 20;
};

struct MappingOptions {
  // The most new views that are solved together. This bounds memory, whatever the size of the map.
  int max_step_views = 2000;
  PairOptions pairs;
  MatchOptions matches;
  SensorNoise noise;
  AdjustmentOptions adjustment;
  PointOptions points;
};

}  // namespace wayfix
