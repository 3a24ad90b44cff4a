#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

namespace wayfix::client {

// The graph of Nav2's route server.
struct RouteGraph {
  using NodeId = int64_t;
  struct Node {
    cv::Point2d position;
    // Empty unless its properties, or their metadata, have a "name".
    std::string name;
  };

  std::map<NodeId, Node> nodes;
  // Both ends are among the nodes.
  std::vector<std::pair<NodeId, NodeId>> edges;
};

// Reads its GeoJSON form.
absl::StatusOr<RouteGraph> LoadRouteGraph(const std::filesystem::path& path);

}  // namespace wayfix::client
