#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/map/topology.h"
#include "server/map/view.h"

namespace wayfix {

// Says which place a point of the map lies in: the one whose outline or grid cell holds it or,
// among places with neither, that of the nearest posed view. Immutable.
class PlaceFinder {
 public:
  PlaceFinder(std::shared_ptr<const Topology> topology, std::span<const View> views);

  // None for a point outside every outline and over 5 m from every view.
  PlaceId PlaceAt(const cv::Vec3d& point) const;

  // False for a map that has nothing to relate a metric pose to its places.
  bool knows_positions() const;

 private:
  struct Outline {
    PlaceId place;
    cv::Rect2d bounds;
    std::vector<cv::Point2f> corners;  // From the corner of `bounds`, which keeps floats exact.
  };
  struct Spot {
    PlaceId place;
    cv::Vec3d position;
  };

  PlaceId NearestSpot(const cv::Vec3d& point) const;

  std::shared_ptr<const Topology> topology_;
  std::vector<Outline> outlines_;  // Smallest first, so that a room inside a hall wins.
  std::unordered_map<std::int64_t, std::vector<Spot>> spots_by_tile_;
};

}  // namespace wayfix
