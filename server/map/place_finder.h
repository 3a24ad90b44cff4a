#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/map/posed_views.h"
#include "server/map/topology.h"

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

  const PosedViews& views() const { return views_; }

 private:
  struct Outline {
    PlaceId place;
    cv::Rect2d bounds;
    std::vector<cv::Point2f> corners;  // From the corner of `bounds`, which keeps floats exact.
  };

  // Whether the place exists and has no outline, so that its views say where it is.
  bool GoesByViews(PlaceId place) const;

  std::shared_ptr<const Topology> topology_;
  std::vector<Outline> outlines_;  // Smallest first, so that a room inside a hall wins.
  PosedViews views_;
  bool some_place_goes_by_views_ = false;
};

}  // namespace wayfix
