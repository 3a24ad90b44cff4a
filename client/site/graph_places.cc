#include "client/site/graph_places.h"

#include <algorithm>
#include <vector>

#include "client/site/regions.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

using NodeId = RouteGraph::NodeId;

// Nodes are drawn by hand, often twice at a junction and sometimes on a wall.
constexpr double kCoincidentM = 0.1;
constexpr double kSnapM = 1;
constexpr size_t kMaxNodes = 50'000;

// Nodes that stand on one spot.
struct Spot {
  cv::Point2d position;
  std::vector<NodeId> nodes;
};

std::vector<Spot> MergeCoincident(const RouteGraph& graph, double within_m) {
  std::vector<Spot> spots;
  std::multimap<double, size_t> spots_by_x;
  for (const auto& [id, node] : graph.nodes) {
    const auto end = spots_by_x.upper_bound(node.position.x + within_m);
    auto near = spots_by_x.lower_bound(node.position.x - within_m);
    while (near != end && cv::norm(spots[near->second].position - node.position) > within_m) ++near;
    if (near != end) {
      spots[near->second].nodes.push_back(id);
    } else {
      spots_by_x.emplace(node.position.x, spots.size());
      spots.push_back({node.position, {id}});
    }
  }
  return spots;
}

// The user's group, else a name from the graph, else the lowest id.
absl::StatusOr<std::string> PlaceName(const Spot& spot, const RouteGraph& graph,
                                      const NodeGroups& groups) {
  auto chosen = groups.end();
  for (const NodeId id : spot.nodes) {
    const auto group = groups.find(id);
    if (group == groups.end()) continue;
    if (chosen != groups.end() && chosen->second != group->second) {
      return InvalidArgument("nodes {} and {} coincide, so they cannot be in \"{}\" and \"{}\"",
                             chosen->first, id, chosen->second, group->second);
    }
    chosen = group;
  }
  if (chosen != groups.end()) return chosen->second;
  for (const NodeId id : spot.nodes) {
    if (const std::string& name = graph.nodes.at(id).name; !name.empty()) return name;
  }
  return fmt::format("node-{}", spot.nodes.front());
}

// Places are numbered from 1, as in Grid.cell_places.
void Link(uint32_t a, uint32_t b, v1::Topology& topology) {
  if (a == b) return;
  v1::Place& first = *topology.mutable_places(std::min(a, b) - 1);
  const std::string& second = topology.places(std::max(a, b) - 1).name();
  if (std::ranges::find(first.neighbours(), second) == first.neighbours().end()) {
    first.add_neighbours(second);
  }
}

}  // namespace

absl::Status AddGraphPlaces(const RouteGraph& graph, const NodeGroups& groups,
                            v1::Topology& topology) {
  if (graph.nodes.size() > kMaxNodes) {
    return ResourceExhausted("the route graph has {} nodes; the limit is {}", graph.nodes.size(),
                             kMaxNodes);
  }
  for (const auto& [id, place] : groups) {
    if (!graph.nodes.contains(id)) {
      return InvalidArgument("\"{}\" lists node {}, which the route graph lacks", place, id);
    }
  }
  std::map<std::string, uint32_t> numbers;
  for (const v1::Place& place : topology.places())
    numbers.emplace(place.name(), numbers.size() + 1);

  const v1::Grid& grid = topology.grid();
  std::map<NodeId, uint32_t> place_of_node;
  std::vector<RegionSeed> seeds;
  for (const Spot& spot : MergeCoincident(graph, std::max(kCoincidentM, grid.resolution_m()))) {
    ASSIGN_OR_RETURN(const std::string name, PlaceName(spot, graph, groups));
    const auto [number, is_new] = numbers.emplace(name, numbers.size() + 1);
    if (is_new) topology.add_places()->set_name(name);
    for (const NodeId id : spot.nodes) place_of_node[id] = number->second;
    const std::optional<cv::Point> cell = NearestFreeCell(grid, spot.position, kSnapM);
    if (!cell) {
      return InvalidArgument(
          "node {} at ({:.2f}, {:.2f}) is over {} m from any free cell; is the route graph drawn "
          "on this grid?",
          spot.nodes.front(), spot.position.x, spot.position.y, kSnapM);
    }
    seeds.push_back({*cell, number->second});
  }

  const Regions regions = GrowRegions(grid, seeds);
  topology.mutable_grid()->mutable_cell_places()->Assign(regions.of_cell.begin(),
                                                         regions.of_cell.end());
  for (const auto& [start, end] : graph.edges) {
    Link(place_of_node.at(start), place_of_node.at(end), topology);
  }
  for (const auto& [a, b] : regions.touching) Link(a, b, topology);
  return absl::OkStatus();
}

}  // namespace wayfix::client
