#pragma once

#include <optional>
#include <span>

#include "server/geometry/correspondence.h"

namespace wayfix {

// Improves `camera_from_map` by Gauss-Newton on the weighted sum over the matches of Cauchy's loss
// of Projection::SquaredError. Returns `map_from_camera`, or none if the matches do not fix a pose.
// The covariance takes the matches' errors as independent.
std::optional<UncertainPose> RefinePose(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map);

// A chance match in a guided search agrees with the pose that it was sought from, however wrong. A
// few on the floor can then hold a pose that the true ones, all on one wall, leave free. Chance
// matches are the least alike, so each match weighs 2 / (1 + (distance / median distance)^8). The
// median is the frame's own, since blur raises every distance.
// It is for guided matches, whose doubt is their descriptor distance.
void WeighByLikeness(std::span<Correspondence> inliers);

}  // namespace wayfix
