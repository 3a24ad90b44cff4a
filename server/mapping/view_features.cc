#include "server/mapping/view_features.h"

#include <utility>

#include "server/features/sparse/sparse_sift.h"
#include "server/geometry/depth_lookup.h"

namespace wayfix {

ViewFeatures ExtractViewFeatures(const Frame& frame) {
  Features found = ExtractSparseSift(frame.grey);
  ViewFeatures features{.keypoints = std::move(found.keypoints),
                        .descriptors = Shorten(found.descriptors)};
  for (const Keypoint& keypoint : features.keypoints) {
    features.depths_m.push_back(DepthAt(frame.depth_m, keypoint.position).value_or(0));
  }
  return features;
}

}  // namespace wayfix
