#include "server/map/place_finder.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

// Also the side of a tile, so that the nine tiles around a point hold every view in reach.
constexpr double kReachM = 5;

std::int64_t TileKey(double x_m, double y_m) {
  constexpr double kFarthestTile = 1e9;
  const auto tile = [&](double metres) {
    return static_cast<std::int64_t>(
        std::clamp(std::floor(metres / kReachM), -kFarthestTile, kFarthestTile));
  };
  return tile(x_m) * (std::int64_t{1} << 32) + tile(y_m);
}

}  // namespace

PlaceFinder::PlaceFinder(std::shared_ptr<const Topology> topology, std::span<const View> views)
    : topology_(std::move(topology)) {
  std::unordered_set<PlaceId> bounded;
  for (const auto& [id, place] : topology_->places) {
    if (place.outline.empty()) continue;
    const auto [left, right] = std::ranges::minmax(place.outline, {}, &cv::Point2d::x);
    const auto [bottom, top] = std::ranges::minmax(place.outline, {}, &cv::Point2d::y);
    Outline outline{id, {cv::Point2d(left.x, bottom.y), cv::Point2d(right.x, top.y)}};
    for (const cv::Point2d& corner : place.outline) {
      outline.corners.emplace_back(corner - outline.bounds.tl());
    }
    outlines_.push_back(std::move(outline));
    bounded.insert(id);
  }
  std::ranges::stable_sort(outlines_, {}, [](const Outline& o) { return o.bounds.area(); });

  for (const View& view : views) {
    if (!view.map_from_camera || bounded.contains(view.place) || !topology_->Find(view.place)) {
      continue;
    }
    const cv::Vec3d& position = view.map_from_camera->translation;
    spots_by_tile_[TileKey(position[0], position[1])].push_back({view.place, position});
  }
}

PlaceId PlaceFinder::PlaceAt(const cv::Vec3d& point) const {
  const cv::Point2d on_floor(point[0], point[1]);
  for (const Outline& outline : outlines_) {
    if (outline.bounds.contains(on_floor) &&
        cv::pointPolygonTest(outline.corners, on_floor - outline.bounds.tl(), false) >= 0) {
      return outline.place;
    }
  }
  if (topology_->grid) {
    if (const PlaceId place = topology_->grid->PlaceAt(point); topology_->Find(place)) return place;
  }
  return NearestSpot(point);
}

bool PlaceFinder::knows_positions() const {
  return !outlines_.empty() || !spots_by_tile_.empty() ||
         (topology_->grid && !topology_->grid->places.empty());
}

PlaceId PlaceFinder::NearestSpot(const cv::Vec3d& point) const {
  PlaceId nearest;
  double least_m = kReachM;
  for (const double dx : {-kReachM, 0.0, kReachM}) {
    for (const double dy : {-kReachM, 0.0, kReachM}) {
      const auto tile = spots_by_tile_.find(TileKey(point[0] + dx, point[1] + dy));
      if (tile == spots_by_tile_.end()) continue;
      for (const Spot& spot : tile->second) {
        if (const double distance_m = cv::norm(spot.position - point); distance_m < least_m) {
          least_m = distance_m;
          nearest = spot.place;
        }
      }
    }
  }
  return nearest;
}

}  // namespace wayfix
