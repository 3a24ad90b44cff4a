#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "common/frame.h"
#include "server/map/features.h"

namespace wayfix {

// A keypoint lifted by its depth into its view's camera frame, in metres.
struct ViewPoint {
  cv::Vec3f position;
  // Parallel to the image, along the keypoint's angle, and as long as its scale.
  cv::Vec2f axis;
};

// The sparse features of one view that have a depth: a part of the model. They do not depend on the
// view's pose, so they outlast a realignment of the map.
struct ViewPoints {
  // `frame` has a pinhole and metric depth.
  static ViewPoints FromFrame(const Frame& frame);

  // DataLoss unless `bytes` could have come from Serialize.
  static absl::StatusOr<ViewPoints> Parse(std::string_view bytes);
  std::string Serialize() const;

  std::size_t bytes() const { return points.size() * (sizeof(ViewPoint) + sizeof(Descriptor)); }

  // In parallel, strongest first.
  std::vector<ViewPoint> points;
  std::vector<Descriptor> descriptors;
};

}  // namespace wayfix
