#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <absl/status/statusor.h>

#include "server/features/sparse/short_descriptor.h"
#include "server/map/view.h"

namespace wayfix {

// What mapping reads of one view's picture. The vectors run in parallel, strongest first.
struct ViewFeatures {
  std::vector<Keypoint> keypoints;  // In the pixels of the view's pinhole.
  std::vector<ShortDescriptor> descriptors;
  std::vector<float> depths_m;  // Along the optical axis; 0 where unknown.
};

ViewFeatures ExtractViewFeatures(const Frame& frame);

// Thread-safe.
using FeatureReader = std::function<absl::StatusOr<std::shared_ptr<const ViewFeatures>>(ViewId)>;

}  // namespace wayfix
