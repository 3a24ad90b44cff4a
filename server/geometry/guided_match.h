// Guided matching: once geometry says where a feature should appear, it competes only with the
// features there. That recovers what the ratio test loses to repeated texture and to a change of
// viewpoint.
#pragma once

#include <optional>
#include <vector>

#include "server/features/sparse/matching.h"
#include "server/geometry/keypoint_grid.h"

namespace wayfix {

// Where a feature is expected, and how unlike its descriptor may be.
struct SearchWindow {
  cv::Point2f center;
  float radius_px = 0;
  float max_distance = 0;  // As FeatureMatch::distance.
};

struct GuidedMatch {
  int frame = 0;  // Index among the frame's features.
  float distance = 0;
};

// The frame's feature that is most like `wanted`, among those in the window whose index `admits`
// accepts. `grid` and `descriptors` are of the same features, with descriptors of either length.
template <typename Vector, typename Admits>
std::optional<GuidedMatch> MatchInWindow(const Vector& wanted, const SearchWindow& window,
                                         const KeypointGrid& grid,
                                         const std::vector<Vector>& descriptors, Admits admits) {
  std::optional<GuidedMatch> best;
  grid.ForEachNear(window.center, window.radius_px, [&](int index) {
    if (!admits(index)) return;
    const float distance = DescriptorDistance(wanted, descriptors[index]);
    if (distance < (best ? best->distance : window.max_distance)) best = {index, distance};
  });
  return best;
}

}  // namespace wayfix
