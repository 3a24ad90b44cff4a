#pragma once

#include <optional>
#include <span>

#include "server/pose/correspondence.h"

namespace wayfix {

// Improves `camera_from_map` by Gauss-Newton on the robustly weighted reprojection errors. Returns
// `map_from_camera` with its covariance, or none if the matches do not fix a pose.
std::optional<UncertainPose> RefinePose(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map);

}  // namespace wayfix
