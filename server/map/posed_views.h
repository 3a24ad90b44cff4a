#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/map/view.h"

namespace wayfix {

// The views that were given a pose, found by where they are. Immutable.
class PosedViews {
 public:
  // No view from farther away is ever found.
  static constexpr double kReachM = 5;

  struct Entry {
    ViewId id;
    PlaceId place;
    Rigid3 map_from_camera;
  };

  PosedViews() = default;
  explicit PosedViews(std::span<const View> views);

  // The view within reach of `point` that costs least. Null if all costs are infinite.
  const Entry* Cheapest(const cv::Vec3d& point,
                        const std::function<double(const Entry&)>& cost) const;

  // The view that stands and looks most like this camera, if any. One that disagrees with it about
  // which way is up does not count: their poses cannot be in one frame and convention.
  ViewId MostLike(const Rigid3& map_from_camera) const;

 private:
  std::unordered_map<std::int64_t, std::vector<Entry>> entries_by_tile_;
};

}  // namespace wayfix
