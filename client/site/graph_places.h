#pragma once

#include <map>
#include <string>

#include <absl/status/status.h>

#include "client/site/route_graph.h"
#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// The place that the user chose for some of a graph's nodes.
using NodeGroups = std::map<RouteGraph::NodeId, std::string>;

// Adds a place for each node that is in no group and coincides with no other, gives every free
// cell of the topology's grid to the node nearest by path, and makes neighbours of places that an
// edge joins or whose cells touch. `topology` has a grid.
absl::Status AddGraphPlaces(const RouteGraph& graph, const NodeGroups& groups,
                            v1::Topology& topology);

}  // namespace wayfix::client
