#pragma once

#include <optional>
#include <span>

#include "server/pose/correspondence.h"

namespace wayfix {

// RANSAC over one view's matches, most distinctive first: the `camera_from_map` that explains the
// most of them, if any explains more than the three that made it. Seeded, so it repeats.
//
// A keypoint's scale says roughly how far away its point is, and its angle how the camera is
// rolled. That rules out most false triples before any algebra, and starts the three-point solver
// beside the right one of its four roots. So matches that are nine-tenths false cost a fraction of
// a millisecond, where a solver of positions alone would need thousands of full trials.
std::optional<Rigid3> FindConsensus(std::span<const Correspondence> matches, const Pinhole& pinhole,
                                    double tolerance_px);

// The same for matches whose scale and angle are not known. Most of them should be true.
std::optional<Rigid3> FindConsensusOfPositions(std::span<const Correspondence> matches,
                                               const Pinhole& pinhole, double tolerance_px);

}  // namespace wayfix
