#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "common/geometry.h"
#include "server/map/ids.h"

namespace wayfix {

struct Place {
  PlaceId id;
  std::string name;
  std::vector<cv::Point2d> outline;  // Metres in the map; empty if unknown.
  std::vector<PlaceId> neighbours;   // Each link is listed at both ends, in order.

  bool operator==(const Place&) const = default;
};

// A ROS occupancy map. Cells run in rows from the origin, x first.
struct Grid {
  int width = 0;
  int height = 0;
  double resolution_m = 0;
  Rigid3 map_from_grid;
  std::vector<std::int8_t> occupancy;  // 0 free to 100 occupied; -1 unknown.
  std::vector<std::uint32_t> places;   // Each cell's PlaceId; empty where outlines say it all.

  absl::Status Validate() const;
  PlaceId PlaceAt(const cv::Vec3d& point) const;
  cv::Vec3d CenterOf(std::size_t cell) const;
};

// A map's places and how they lie. Shared as an immutable snapshot.
struct Topology {
  std::map<PlaceId, Place> places;
  std::shared_ptr<const Grid> grid;  // May be null.

  // Null if there is no such place.
  const Place* Find(PlaceId id) const;
  const Place* Find(std::string_view name) const;
};

}  // namespace wayfix
