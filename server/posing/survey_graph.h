#pragma once

#include <span>
#include <vector>

#include "server/posing/loop_closing.h"
#include "server/posing/posing_input.h"

namespace wayfix {

struct SurveyGraph {
  PoseGraph graph;
  LoopOutcome loops;
  std::vector<int> points;  // For each node, how many of its keypoints have a depth.
};

// Whether a view's keypoints can be given metric depths, so that other views can be placed by them.
inline bool HasScale(const View& view) {
  return view.map_from_camera || view.has_depth || OdometryOf(view);
}

// The optimised pose graph of `nodes`, which are in order of pass and of index, and numbered so by
// `similarity`. Its edges come from odometry, from tracking and from recognition.
absl::StatusOr<SurveyGraph> BuildSurveyGraph(const PosingInput& input,
                                             std::span<const View* const> nodes,
                                             const ViewSimilarity& similarity);

}  // namespace wayfix
