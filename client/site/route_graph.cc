#include "client/site/route_graph.h"

#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "client/recording/text_file.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

using Json = nlohmann::json;

// Null if `parent` is no object or lacks the key.
const Json& Member(const Json& parent, const char* key) {
  static const Json kAbsent;
  const auto found = parent.find(key);
  return found == parent.end() ? kAbsent : *found;
}

absl::StatusOr<RouteGraph::NodeId> ParseId(const Json& properties, const char* key) {
  const Json& id = Member(properties, key);
  // GIS tools write the ids of a real-valued column as 7.0.
  const double number = id.is_number() ? id.get<double>() : NAN;
  if (!(std::abs(number) < 0x1p53) || number != std::trunc(number)) {
    return InvalidArgument("\"{}\" must be a whole number, without quotes", key);
  }
  return static_cast<RouteGraph::NodeId>(number);
}

absl::Status AddNode(const Json& properties, const Json& point, RouteGraph& graph) {
  ASSIGN_OR_RETURN(const RouteGraph::NodeId id, ParseId(properties, "id"));
  if (!point.is_array() || point.size() < 2 || !point[0].is_number() || !point[1].is_number()) {
    return InvalidArgument("the coordinates of node {} must be numbers, as [x, y]", id);
  }
  RouteGraph::Node node{.position = {point[0].get<double>(), point[1].get<double>()}};
  for (const Json* holder : {&Member(properties, "metadata"), &properties}) {
    if (const Json& name = Member(*holder, "name"); name.is_string()) node.name = name;
  }
  if (!graph.nodes.emplace(id, node).second) return InvalidArgument("two nodes have id {}", id);
  return absl::OkStatus();
}

absl::Status AddFeature(const Json& feature, RouteGraph& graph) {
  const Json& properties = Member(feature, "properties");
  const Json& geometry = Member(feature, "geometry");
  const Json& type = Member(geometry, "type");
  if (type == "Point") return AddNode(properties, Member(geometry, "coordinates"), graph);
  if (type != "LineString" && type != "MultiLineString") {
    return InvalidArgument("its geometry must be a Point, LineString or MultiLineString");
  }
  ASSIGN_OR_RETURN(const RouteGraph::NodeId start, ParseId(properties, "startid"));
  ASSIGN_OR_RETURN(const RouteGraph::NodeId end, ParseId(properties, "endid"));
  graph.edges.emplace_back(start, end);
  return absl::OkStatus();
}

absl::StatusOr<RouteGraph> ParseGraph(std::string_view text) {
  Json root;
  try {
    root = Json::parse(text);
  } catch (const Json::exception& error) {
    return InvalidArgument("not a Nav2 route graph in GeoJSON: {}", error.what());
  }
  const Json& features = Member(root, "features");
  if (!features.is_array()) return InvalidArgument("not a Nav2 route graph: it has no features");
  RouteGraph graph;
  std::set<std::string> frames;
  for (size_t i = 0; i < features.size(); ++i) {
    RETURN_IF_ERROR(WithContext(AddFeature(features[i], graph), fmt::format("feature {}", i + 1)));
    const Json& frame = Member(Member(features[i], "properties"), "frame");
    if (frame.is_string()) frames.insert(frame.get<std::string>());
  }
  if (graph.nodes.empty()) return InvalidArgument("the graph has no nodes");
  if (frames.size() > 1) {
    return InvalidArgument("nodes are in the frames \"{}\" and \"{}\"; all must be in the grid's",
                           *frames.begin(), *frames.rbegin());
  }
  for (const auto& [start, end] : graph.edges) {
    if (!graph.nodes.contains(start) || !graph.nodes.contains(end)) {
      return InvalidArgument("the edge from {} to {} names a node that is not there", start, end);
    }
  }
  return graph;
}

}  // namespace

absl::StatusOr<RouteGraph> LoadRouteGraph(const std::filesystem::path& path) {
  return ParseFile(path, ParseGraph);
}

}  // namespace wayfix::client
