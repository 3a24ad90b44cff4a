// Decides which links between distant views are true loops. Two corridors can look the same in
// every detail (perceptual aliasing), so a link's inliers alone never decide.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "server/posing/pose_graph.h"
#include "server/posing/view_links.h"

namespace wayfix {

struct ClosedLoop {
  int first = 0;
  int second = 0;
  double gap_m = 0;  // The drift that it removed. 0 if it joined two pieces.
};

struct LoopOutcome {
  std::vector<ClosedLoop> closed;
  // Nodes that fit another piece in several ways, or only if the camera moved impossibly fast.
  std::set<int> ambiguous;
};

// Adds the links that pass these tests to the graph, and optimises it.
//
// Within a piece, a link needs neighbouring links that agree with it, and a gap that the drift
// along the path between its nodes can explain. Between two pieces, the links are grouped by the
// placement of one piece against the other that they imply. Placements that a bridge (see
// PoseGraph::Bridge) rules out are dropped, the nodes vote among the rest, and one must clearly
// win.
absl::StatusOr<LoopOutcome> CloseLoops(PoseGraph& graph, std::vector<ViewLink> links,
                                       const LoopOptions& options,
                                       const std::function<absl::Status()>& proceed);

}  // namespace wayfix
