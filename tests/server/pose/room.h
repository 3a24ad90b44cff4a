#pragma once

#include "common/frame.h"

namespace wayfix::testing {

inline const Pinhole kRoomPinhole = {
    .size = {400, 300}, .fx = 360, .fy = 360, .cx = 199.5, .cy = 149.5};

// An upright camera at `eye` whose axis passes through `target`.
Rigid3 LookingAt(const cv::Vec3d& eye, const cv::Vec3d& target);

// A frame with exact depth. The room has one photograph as its floor, over x and y in [-2, 2] m,
// and another as its only wall, at y = 2 m. All else is plain grey, of unknown depth.
Frame RenderRoom(const Rigid3& map_from_camera);

}  // namespace wayfix::testing
