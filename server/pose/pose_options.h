#pragma once

#include "common/parameters.h"

namespace wayfix {

// How poses are sought and how sure they claim to be. Whether one is believed is not set here: a
// fitted model decides that from its cues.
struct PoseOptions {
  void ReadFrom(ParameterReader& reader) {
    reader.Read("pose_max_sigma_m", max_sigma_m, 0.001, 100);
    reader.Read("pose_max_ratio", max_ratio, 0.1, 1);
    reader.Read("pose_max_distance", max_distance, 0.05, 1);
    reader.Read("pose_window_px", window_px, 1, 100);
    reader.Read("pose_inlier_sigmas", inlier_sigmas, 1, 10);
    reader.Read("pose_error_correlation", error_correlation, 0, 1);
    reader.Read("pose_step_rad", step_rad, 0.01, 4);
    reader.Read("pose_keyframes", keyframes, 1, 50);
    reader.Read("pose_enough_inliers", enough_inliers, 10, 10000);
    reader.Read("pose_sweep_keyframes", sweep_keyframes, 0, 500);
    reader.Read("pose_sweep_m", sweep_m, 0.1, 10);
  }

  // A pose whose position is less certain than this is not reported.
  double max_sigma_m = 0.25;

  // The ratio test, for matching without a pose. It is looser than Lowe's 0.8, because scale and
  // angle remove the extra false matches.
  float max_ratio = 0.9F;
  // The greatest distance between matched unit descriptors. Unrelated ones are seldom this close.
  float max_distance = 0.45F;
  // A point is sought within this distance of where a rough pose puts it.
  float window_px = 10;
  // An inlier lies within this many standard deviations. A rough pose is allowed twice as many.
  double inlier_sigmas = 2.5;
  // The correlation between the errors of any two matches. Errors in the calibration and the
  // structure, and a rolling shutter, do not average out. So however many inliers there are, they
  // count as no more than 1 / error_correlation independent ones.
  double error_correlation = 0.08;

  // How far the viewpoint may change from one frame to the next: the turn, together with the
  // distance moved over the depth of the scene.
  double step_rad = 0.25;
  // The most keyframes that are matched to one pose. Each costs about 0.1 ms.
  int keyframes = 10;
  // A pose with this many inliers is matched to no further keyframes, and gets no further round.
  int enough_inliers = 100;

  // A frame that nothing else explains tries this many keyframes, at about 0.2 ms each, from
  // within about this distance of the last pose and of the most similar view.
  int sweep_keyframes = 24;
  double sweep_m = 2;
};

}  // namespace wayfix
