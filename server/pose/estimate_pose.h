// The pose stage of a frame's way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/frame.h"
#include "server/map/features.h"
#include "server/map/place_answer.h"
#include "server/map/point_match.h"
#include "server/pose/vantages.h"

namespace wayfix {

struct VerifiedPose {
  UncertainPose map_from_camera;
  int inliers = 0;     // Separate spots of the frame that agree with it.
  double depth_m = 0;  // Their median depth.
};

// A camera's last verified pose, however long ago. It says where to look first, and never stands in
// for evidence.
struct PoseHint {
  VerifiedPose pose;
  std::int64_t frames_missed = 0;  // That camera's frames without a pose since.
};

struct PoseInput {
  const Frame& frame;  // With a pinhole.
  const Features& features;
  const Structure* views;  // Null for a map of landmarks alone.
  const PlaceAnswer& place;
  std::span<const PointMatch> landmark_points;
  std::optional<PoseHint> hint;
};

// None unless geometry verifies it, it is precise, and no look-alike elsewhere fits nearly as well.
// The same input gives the same pose. Fails only if a part of the model cannot be read.
absl::StatusOr<std::optional<VerifiedPose>> EstimatePose(const PoseInput& input);

// The hint for the camera's next frame.
std::optional<PoseHint> NextHint(std::optional<PoseHint> hint,
                                 const std::optional<VerifiedPose>& pose);

}  // namespace wayfix
