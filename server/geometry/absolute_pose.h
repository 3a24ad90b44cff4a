// Finds a camera's pose from matches of keypoints to points in space, many of which are false.
#pragma once

#include <optional>
#include <span>

#include "server/geometry/correspondence.h"

namespace wayfix {

// The `camera_from_map` that Explains the most matches within `sigmas`, if any explains more than
// the three that made it. The matches come likeliest first, and their points have an axis.
//
// A keypoint's scale says roughly how far away its point is, and its angle how the camera is
// rolled. That rules out most false triples before any algebra, and starts the three-point solver
// beside the right one of its four roots. So matches that are nine-tenths false cost a fraction of
// a millisecond, where a solver of positions alone would need thousands of full trials.
std::optional<Rigid3> AbsolutePoseFromShapes(std::span<const Correspondence> matches,
                                             const Pinhole& pinhole, double sigmas);

// The same from positions alone, in any order. At least half of the matches should be true.
std::optional<Rigid3> AbsolutePoseFromPositions(std::span<const Correspondence> matches,
                                                const Pinhole& pinhole, double sigmas);

// The same for a camera that stands near the origin of the points, as when they were measured in
// its last frame. Each point's distance from there starts the three-point solver.
std::optional<Rigid3> AbsolutePoseNearOrigin(std::span<const Correspondence> matches,
                                             const Pinhole& pinhole, double sigmas);

// A small flat patch looks the same from two sides (Schweighofer and Pinz 2006), and a few matches
// on a floor or a wall may settle on the wrong one. This is roughly the other `camera_from_map`:
// half a turn away about the normal of the plane that best fits the points. `matches` is not empty.
Rigid3 FromTheOtherSide(std::span<const Correspondence> matches, const Rigid3& camera_from_map);

}  // namespace wayfix
