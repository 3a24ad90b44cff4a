// What is physically possible. Values are held to this as they come in, so that the stages behind
// may narrow them to floats, square them and round them.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/camera.h"
#include "common/status.h"

namespace wayfix {

// From the origin of a map. No frame on Earth reaches this far.
inline constexpr double kFarthestPositionM = 1e9;

// InvalidArgument unless a lens, or a crop of its picture, can have this field of view and this
// principal point. `slack` widens every bound by that factor.
inline absl::Status CheckOptics(const Pinhole& pinhole, double slack = 1) {
  // A crop from the corner of a large sensor leaves the principal point several pictures away.
  constexpr double kMaxSidesAway = 16;
  // The tangent of 88°. A fisheye's pixels give radians instead, which are far fewer.
  constexpr double kMaxTangent = 30;
  // A field of view of 0.06° along the picture's longer side.
  constexpr double kMaxFocalOverSide = 1000;

  const double longer_side = std::max(pinhole.size.width, pinhole.size.height);
  for (const auto& [axis, side, focal, center] :
       {std::tuple('x', pinhole.size.width, pinhole.fx, pinhole.cx),
        std::tuple('y', pinhole.size.height, pinhole.fy, pinhole.cy)}) {
    const double from_middle = std::abs(center + 0.5 - side / 2.0);
    if (const double most = slack * kMaxSidesAway * longer_side; !(from_middle <= most)) {
      return InvalidArgument(
          "c{} is {}; the principal point must be within {} pixels of the middle of a {}x{} image",
          axis, center, most, pinhole.size.width, pinhole.size.height);
    }
    const double least = (from_middle + side / 2.0) / (slack * kMaxTangent);
    const double most = slack * kMaxFocalOverSide * longer_side;
    if (!(focal >= least && focal <= most)) {
      return InvalidArgument(
          "f{} is {}; a lens's focal length must be from {:.3g} to {} pixels for a {}x{} image "
          "with c{} at {}",
          axis, focal, least, most, pinhole.size.width, pinhole.size.height, axis, center);
    }
  }
  return absl::OkStatus();
}

// Whether a stored camera can be used. Format 1 may hold any numbers at all. The slack is for a
// calibration near a bound, whose picture was rounded to whole pixels when it was shrunk.
inline bool IsPossible(const Pinhole& stored) {
  return !stored.size.empty() && CheckOptics(stored, /*slack=*/2).ok();
}

}  // namespace wayfix
