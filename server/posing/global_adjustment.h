#pragma once

#include <map>

#include "server/mapping/mapping_input.h"
#include "server/posing/pose_graph.h"

namespace wayfix {

// Bundle adjustment of one piece of an optimised graph, in which the graph's motions take the place
// of given poses. Returns the pose of each of its nodes that is not an anchor. The views of `input`
// are ignored.
absl::StatusOr<std::map<int, Rigid3>> AdjustPiece(const PoseGraph& graph, int piece,
                                                  MappingInput input);

}  // namespace wayfix
