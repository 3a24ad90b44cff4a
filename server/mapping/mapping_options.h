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
  // Indoors, most of what a camera sees is about this far away. Moving by this much changes the
  // picture as much as turning by a radian, which makes one measure of the two: the separation.
  double scene_depth_m = 3;
  // A view is paired with this many later ones of its pass: the next two, and then each at least
  // twice as many views on, and at twice the separation, as the one before.
  int along_pass = 4;
  double first_separation_rad = 0.1;
  // It is also paired with the nearest view of this many other visits to its surroundings.
  int other_visits = 3;
  // Views of a pass belong to one visit if the separation adds up to less than this between them.
  double visit_length_rad = 0.6;
  // Beyond either of these, SIFT matches too little to be worth trying.
  double max_distance_m = 4;
  double max_turn_rad = 0.9;
};

struct MatchOptions {
  // Lowe 2004, §7.1. Looser than his 0.8, since the neighbours' agreement removes most mistakes.
  float max_ratio = 0.85F;
  // A match needs this many others that move as its own change of scale and angle predicts.
  int min_support = 3;
  float support_radius_share = 0.25F;  // Of the picture's diagonal.
  // Of the distance between the two. It allows for slant, and for steps in depth.
  float support_error_share = 0.3F;
  // How wrong two given poses may be against each other before their matches are disbelieved.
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
  // A view's keypoints share the errors of its calibration and its shutter, so all of them together
  // weigh as much as this many independent ones.
  double independent_keypoints = 25;
  // The standard deviation of the window over which the given poses' jitter is averaged out.
  // 0 leaves the priors as they are.
  double smoothing_views = 3;
  // Tracks are chosen until each cell of this grid over each view is seen by so many.
  int grid_columns = 6;
  int grid_rows = 4;
  int tracks_per_cell = 3;
  // A track costs the square of its length, so a longer one is dealt out into several.
  int max_track_views = 16;
  int iterations_per_round = 6;
};

struct PointOptions {
  double max_error_sigmas = 4;  // A keypoint further from its point is not of it.
  // A point fixes a position if its range is known to this share.
  double max_range_sigma_share = 0.25;
  // Any other is kept for the heading alone, if it is known to be further than this.
  double far_m = 10;
  int min_points = 12;  // Of those that fix a position, for a view to be a keyframe.
  int max_covisible = 20;
};

struct MappingOptions {
  // The most new views that are solved together. Memory grows with it, and not with the map.
  int max_step_views = 2000;
  PairOptions pairs;
  MatchOptions matches;
  SensorNoise noise;
  AdjustmentOptions adjustment;
  PointOptions points;
};

}  // namespace wayfix
