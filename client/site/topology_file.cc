#include "client/site/topology_file.h"

#include <set>
#include <string>
#include <vector>

#include <absl/strings/numbers.h>

#include "client/recording/yaml_file.h"
#include "client/site/graph_places.h"
#include "client/site/grid_file.h"
#include "client/site/route_graph.h"
#include "client/site/yaml_fields.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxCorners = 1000;

// Positive if `c` lies left of the line from `a` to `b`.
double Side(cv::Point2d a, cv::Point2d b, cv::Point2d c) { return (b - a).cross(c - a); }

// False for corners in a line, and for corners out of order, whose edges cross.
bool EnclosesOneArea(const std::vector<cv::Point2d>& corners) {
  const auto corner = [&](size_t i) { return corners[i % corners.size()]; };
  double twice_area = 0;
  for (size_t i = 0; i < corners.size(); ++i) {
    const cv::Point2d a = corner(i);
    const cv::Point2d b = corner(i + 1);
    twice_area += Side(corners[0], a, b);
    for (size_t j = i + 2; j < corners.size(); ++j) {
      const cv::Point2d c = corner(j);
      const cv::Point2d d = corner(j + 1);
      if (Side(a, b, c) * Side(a, b, d) < 0 && Side(c, d, a) * Side(c, d, b) < 0) return false;
    }
  }
  return twice_area != 0;
}

absl::Status ReadOutline(const YamlFields& fields, v1::Place& place) {
  ASSIGN_OR_RETURN(const std::vector<YAML::Node> items, fields.List("outline"));
  if (items.empty()) return absl::OkStatus();
  std::vector<cv::Point2d> corners;
  for (const YAML::Node& item : items) {
    ASSIGN_OR_RETURN(const auto xy, AsNumbers(item, 2, "a corner, [x, y] in metres,"));
    corners.emplace_back(xy[0], xy[1]);
  }
  if (corners.front() == corners.back()) corners.pop_back();
  if (corners.size() > kMaxCorners || !EnclosesOneArea(corners)) {
    return ErrorAt(items.front(),
                   fmt::format("the outline of \"{}\" must go round an area in order, by 3 to {} "
                               "corners, without crossing itself",
                               place.name(), kMaxCorners));
  }
  for (const cv::Point2d& corner : corners) {
    v1::Point2& point = *place.add_outline();
    point.set_x(corner.x);
    point.set_y(corner.y);
  }
  return absl::OkStatus();
}

absl::Status ReadNodes(const YamlFields& fields, const std::string& place, NodeGroups& groups) {
  ASSIGN_OR_RETURN(const std::vector<YAML::Node> items, fields.List("nodes"));
  for (const YAML::Node& item : items) {
    RouteGraph::NodeId id = 0;
    if (!absl::SimpleAtoi(item.Scalar(), &id)) {
      return ErrorAt(item, fmt::format("node \"{}\" must be a whole number", item.Scalar()));
    }
    if (const std::string& owner = groups.emplace(id, place).first->second; owner != place) {
      return ErrorAt(item, fmt::format("node {} is already in \"{}\"", id, owner));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadPlace(const YAML::Node& node, v1::Place& place, NodeGroups& groups) {
  ASSIGN_OR_RETURN(const YamlFields fields, YamlFields::Of(node, "a place"));
  RETURN_IF_ERROR(fields.RefuseOthersThan({"name", "outline", "neighbours", "neighbors", "nodes"}));
  ASSIGN_OR_RETURN(*place.mutable_name(), fields.Text("name"));
  for (const char* spelling : {"neighbours", "neighbors"}) {
    ASSIGN_OR_RETURN(const std::vector<YAML::Node> items, fields.List(spelling));
    for (const YAML::Node& item : items) {
      ASSIGN_OR_RETURN(*place.add_neighbours(), AsText(item, "a neighbour"));
    }
  }
  RETURN_IF_ERROR(ReadOutline(fields, place));
  return ReadNodes(fields, place.name(), groups);
}

absl::Status CheckNames(const v1::Topology& topology) {
  std::set<std::string> names;
  for (const v1::Place& place : topology.places()) {
    if (!names.insert(place.name()).second) {
      return InvalidArgument("two places are named \"{}\"", place.name());
    }
  }
  for (const v1::Place& place : topology.places()) {
    for (const std::string& neighbour : place.neighbours()) {
      if (!names.contains(neighbour)) {
        return InvalidArgument("\"{}\" has the neighbour \"{}\", but no place has that name",
                               place.name(), neighbour);
      }
    }
  }
  return absl::OkStatus();
}

// STRANDS lists its nodes, each with "meta"; tmap2 has "meta" at the top.
bool IsTopologicalNavigationMap(const YAML::Node& root) {
  const YAML::Node first = root.IsSequence() && root.size() > 0 ? root[0] : root;
  return first.IsMap() && first["meta"];
}

absl::StatusOr<v1::Topology> ReadTopology(const YamlFields& fields, const fs::path& folder) {
  if (fields.Has("features")) {
    return InvalidArgument(
        "a route graph needs its grid: give a topology file with the two lines \"grid: MAP.yaml\" "
        "and \"route_graph: GRAPH.geojson\"");
  }
  RETURN_IF_ERROR(fields.RefuseOthersThan({"grid", "route_graph", "places"}));
  v1::Topology topology;
  NodeGroups groups;
  ASSIGN_OR_RETURN(const std::vector<YAML::Node> places, fields.List("places"));
  for (const YAML::Node& place : places) {
    RETURN_IF_ERROR(ReadPlace(place, *topology.add_places(), groups));
  }
  if (fields.Has("grid")) {
    ASSIGN_OR_RETURN(const std::string name, fields.Text("grid"));
    ASSIGN_OR_RETURN(*topology.mutable_grid(), LoadGrid(folder / name));
  }
  if (fields.Has("route_graph")) {
    if (!topology.has_grid()) return InvalidArgument("route_graph needs a grid");
    ASSIGN_OR_RETURN(const std::string name, fields.Text("route_graph"));
    ASSIGN_OR_RETURN(const RouteGraph graph, LoadRouteGraph(folder / name));
    RETURN_IF_ERROR(AddGraphPlaces(graph, groups, topology));
  } else if (!groups.empty()) {
    return InvalidArgument("\"{}\" lists nodes, but there is no route_graph",
                           groups.begin()->second);
  }
  if (topology.places().empty() && !topology.has_grid()) {
    return InvalidArgument("it has neither places nor a grid");
  }
  RETURN_IF_ERROR(CheckNames(topology));
  return topology;
}

}  // namespace

absl::StatusOr<v1::Topology> LoadTopology(const fs::path& path) {
  ASSIGN_OR_RETURN(const YAML::Node root, ReadYamlFile(path));
  if (IsTopologicalNavigationMap(root)) {
    return InvalidArgument(
        "{}: STRANDS and tmap2 maps are not read; give outlines or a Nav2 route graph",
        path.string());
  }
  const absl::StatusOr<YamlFields> fields =
      YamlFields::Of(root, "a Wayfix topology or a ROS map_server file");
  RETURN_IF_ERROR(WithContext(fields.status(), path.string()));
  if (fields->Has("image")) {
    v1::Topology topology;
    ASSIGN_OR_RETURN(*topology.mutable_grid(), LoadGrid(path));
    return topology;
  }
  absl::StatusOr<v1::Topology> topology = ReadTopology(*fields, path.parent_path());
  RETURN_IF_ERROR(WithContext(topology.status(), path.string()));
  return topology;
}

}  // namespace wayfix::client
