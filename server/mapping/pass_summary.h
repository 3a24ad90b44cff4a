#pragma once

#include <optional>

#include "server/map/ids.h"
#include "server/mapping/survey_check.h"

namespace wayfix {

// What became of one pass's views in the structure.
struct PassSummary {
  PassId pass;
  // A view that is not a keyframe is counted under the first thing that it lacks. The calibrated,
  // posed views of a contradicted pass are counted in `views` only.
  int views = 0;
  int keyframes = 0;
  int without_calibration = 0;
  int without_pose = 0;
  int without_points = 0;

  int solved = 0;  // The views whose poses training found.
  // For a pass whose given poses lie in another frame than the map's, the motion that fits best.
  std::optional<Rigid3> given_from_map;

  PassVerdict verdict;
  bool checked_now = false;  // Whether this training ran the check. False in a loaded model.

  // Medians over the keyframes; 0 without any.
  double reprojection_error_px = 0;
  double correction_m = 0;  // From the given pose to the adjusted one.
  double correction_rad = 0;
};

}  // namespace wayfix
