#pragma once

#include <optional>

#include "server/map/ids.h"
#include "server/mapping/survey_check.h"

namespace wayfix {

// What became of one pass's views in the structure.
struct PassSummary {
  PassId pass;
  // Each view is a keyframe, or is counted under the first thing that it lacks. The views of a
  // contradicted pass that lack neither a calibration nor a pose are counted under none.
  int views = 0;
  int keyframes = 0;
  int without_calibration = 0;
  int without_pose = 0;
  int without_points = 0;

  int solved = 0;  // The views whose poses training found.
  // For a pass whose given poses lie in another frame than the map's, the motion that fits best.
  std::optional<Rigid3> given_from_map;

  PassVerdict verdict;
  bool checked_now = false;  // By the training that gave this summary. Never set in a loaded model.

  // Medians over the keyframes; 0 without any.
  double reprojection_error_px = 0;
  double correction_m = 0;  // From the given pose to the adjusted one.
  double correction_rad = 0;
};

}  // namespace wayfix
