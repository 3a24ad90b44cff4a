#pragma once

#include <optional>
#include <span>

#include "server/geometry/correspondence.h"

namespace wayfix {

// Improves `camera_from_map` by Gauss-Newton on the sum over the matches of Cauchy's loss of
// Projection::SquaredError. Returns `map_from_camera`, or none if the matches do not fix a pose.
// The covariance takes the matches' errors as independent.
std::optional<UncertainPose> RefinePose(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map);

}  // namespace wayfix
