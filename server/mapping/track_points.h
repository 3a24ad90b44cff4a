#pragma once

#include <cstdint>
#include <optional>

#include "server/mapping/bundle.h"

namespace wayfix {

// Triangulates a track from the bundle's poses, and removes the observations that do not fit. The
// point is returned if two observations remain, and its range is known or is known to be large.
// Otherwise the track is emptied.
std::optional<InverseRangePoint> TriangulateTrack(const Bundle& bundle, const PointOptions& options,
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
