#pragma once

#include <map>
#include <optional>
#include <vector>

#include "common/bounds.h"
#include "server/map/parts.h"
#include "server/map/view.h"

namespace wayfix {

inline bool IsCalibrated(const View& view) { return view.pinhole && IsPossible(*view.pinhole); }

// Whether the view has what mapping needs.
inline bool IsMappable(const View& view) { return IsCalibrated(view) && view.map_from_camera; }

// What mapping found for one view. Nothing in it depends on the map's frame, so a realignment
// leaves it true.
struct SolvedView {
  Rigid3 given_from_adjusted;        // Between the camera as given and the camera as adjusted.
  double reprojection_error_px = 0;  // The median over its tracked points; 0 without any.

  // These four are described in Keyframe. A view without points is not a keyframe.
  std::optional<PartId> points;
  double sigma_m = 0;
  double sigma_rad = 0;
  std::vector<ViewId> covisible;
};

using SolvedViews = std::map<ViewId, SolvedView>;

}  // namespace wayfix
