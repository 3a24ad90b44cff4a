// Which links between distant views to believe. Two corridors can look the same in every detail, so
// a link's own strength never decides.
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
  double gap_m = 0;  // What it removed. 0 if it joined two pieces.
};

struct LoopOutcome {
  std::vector<ClosedLoop> closed;
  std::set<int> ambiguous;  // Nodes that fit another piece in several ways, or only by a leap.
};

// Adds the links that deserve it to the graph, and optimises it.
//
// Within a piece, a link needs others beside it that agree, and a gap that the drift along the way
// can explain. Between two pieces there is at most a way over bridges, so each placement of one
// against the other that it allows collects the nodes' votes, and one must clearly win.
absl::StatusOr<LoopOutcome> CloseLoops(PoseGraph& graph, std::vector<ViewLink> links,
                                       const LoopOptions& options,
                                       const std::function<absl::Status()>& proceed);

}  // namespace wayfix
