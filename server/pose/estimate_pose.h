// The pose stage of a frame's way.
#pragma once

#include <optional>
#include <span>

#include "common/frame.h"
#include "server/map/features.h"
#include "server/map/place_answer.h"
#include "server/model/model.h"

namespace wayfix {

// A feature of the frame whose position in the map a recognised landmark knows.
struct PointMatch {
  cv::Point2f pixel;
  cv::Vec3d point;
};

struct VerifiedPose {
  UncertainPose map_from_camera;
  int inliers = 0;
};

// Whether EstimatePose could ever succeed with this model's views, so that frames are worth their
// sparse features even when landmarks are off.
bool SupportsPose(const Model& model);

struct PoseInput {
  const Frame& frame;  // With a pinhole.
  const Features& features;
  const Model* model;  // Null for a map of landmarks alone.
  const PlaceAnswer& place;
  std::span<const PointMatch> landmark_points;
  std::optional<Rigid3> last_map_from_camera;  // This camera's pose in the frame before, if any.
};

// None unless geometry verifies it. Fails only if a part of the model cannot be read.
absl::StatusOr<std::optional<VerifiedPose>> EstimatePose(const PoseInput& input);

}  // namespace wayfix
