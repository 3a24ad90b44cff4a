#include "server/map/place_finder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <opencv2/imgproc.hpp>

namespace wayfix {

PlaceFinder::PlaceFinder(std::shared_ptr<const Topology> topology, std::span<const View> views)
    : topology_(std::move(topology)), views_(views) {
  for (const auto& [id, place] : topology_->places) {
    if (place.outline.empty()) continue;
    const auto [left, right] = std::ranges::minmax(place.outline, {}, &cv::Point2d::x);
    const auto [bottom, top] = std::ranges::minmax(place.outline, {}, &cv::Point2d::y);
    Outline outline{id, {cv::Point2d(left.x, bottom.y), cv::Point2d(right.x, top.y)}};
    for (const cv::Point2d& corner : place.outline) {
      outline.corners.emplace_back(corner - outline.bounds.tl());
    }
    outlines_.push_back(std::move(outline));
  }
  std::ranges::stable_sort(outlines_, {}, [](const Outline& o) { return o.bounds.area(); });
  some_place_goes_by_views_ = std::ranges::any_of(
      views, [&](const View& view) { return view.map_from_camera && GoesByViews(view.place); });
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
  const PosedViews::Entry* nearest = views_.Cheapest(point, [&](const PosedViews::Entry& view) {
    return GoesByViews(view.place) ? cv::norm(view.map_from_camera.translation - point)
                                   : std::numeric_limits<double>::infinity();
  });
  return nearest != nullptr ? nearest->place : PlaceId{};
}

bool PlaceFinder::knows_positions() const {
  return !outlines_.empty() || some_place_goes_by_views_ ||
         (topology_->grid && !topology_->grid->places.empty());
}

bool PlaceFinder::GoesByViews(PlaceId place) const {
  const Place* found = topology_->Find(place);
  return found != nullptr && found->outline.empty();
}

}  // namespace wayfix
