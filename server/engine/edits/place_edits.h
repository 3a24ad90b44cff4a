// A user's changes to a map's places and views. Each is whole or refused.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"

namespace wayfix {

// A topology whose places go by name.
struct TopologyPlan {
  struct Entry {
    std::string name;
    std::vector<cv::Point2d> outline;
    std::vector<std::string> neighbours;
  };

  std::vector<Entry> places;
  std::optional<Grid> grid;  // Its cells count `places` from 1.
};

// Links among the places of the plan become exactly those that it lists.
absl::Status SetTopology(OpenMap& map, const TopologyPlan& plan, const Limits& limits);

absl::Status RenamePlace(OpenMap& map, const std::string& place, const std::string& new_name,
                         const Limits& limits);
absl::Status RemovePlace(OpenMap& map, const std::string& place, const Limits& limits);
absl::Status MergePlaces(OpenMap& map, std::span<const std::string> places, const std::string& into,
                         const Limits& limits);
absl::Status RemoveViews(OpenMap& map, std::span<const ViewId> views,
                         std::span<const PassId> passes, const Limits& limits);

}  // namespace wayfix
