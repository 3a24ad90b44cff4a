#pragma once

#include <cstdint>
#include <optional>

#include "server/mapping/bundle.h"

namespace wayfix {

// Triangulates a track from the bundle's poses, and removes the observations that do not fit. Gives
// nothing, and leaves the track empty, unless two remain and the point is of use: its range is
// known, or it is known to be far.
std::optional<InverseRangePoint> SettleTrack(const Bundle& bundle, const PointOptions& options,
                                             PointTrack& track);

// A track's point as one view sees it.
struct TrackedPoint {
  int keypoint = 0;
  cv::Vec3d position;  // In the view's camera.
  double range_sigma_share = 0;
  std::uint64_t track = 0;
};

// Sets the position and its uncertainty. A point that may be at infinity is put as near as its
// inverse range's standard deviation allows.
TrackedPoint SeenFrom(const Rigid3& map_from_camera, const InverseRangePoint& point);

}  // namespace wayfix
