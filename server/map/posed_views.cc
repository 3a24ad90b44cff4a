#include "server/map/posed_views.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wayfix {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A tile's side is the reach, so the nine tiles around a point hold every view within it.
std::int64_t TileKey(double x_m, double y_m) {
  constexpr double kFarthestTile = 1e9;
  const auto tile = [&](double metres) {
    return static_cast<std::int64_t>(
        std::clamp(std::floor(metres / PosedViews::kReachM), -kFarthestTile, kFarthestTile));
  };
  return tile(x_m) * (std::int64_t{1} << 32) + tile(y_m);
}

}  // namespace

PosedViews::PosedViews(std::span<const View> views) {
  for (const View& view : views) {
    if (!view.map_from_camera) continue;
    const cv::Vec3d& position = view.map_from_camera->translation;
    entries_by_tile_[TileKey(position[0], position[1])].push_back(
        {view.id, view.place, *view.map_from_camera});
  }
}

const PosedViews::Entry* PosedViews::Cheapest(
    const cv::Vec3d& point, const std::function<double(const Entry&)>& cost) const {
  const Entry* cheapest = nullptr;
  double least = kInfinity;
  for (const double dx : {-kReachM, 0.0, kReachM}) {
    for (const double dy : {-kReachM, 0.0, kReachM}) {
      const auto tile = entries_by_tile_.find(TileKey(point[0] + dx, point[1] + dy));
      if (tile == entries_by_tile_.end()) continue;
      for (const Entry& entry : tile->second) {
        if (cv::norm(entry.map_from_camera.translation - point) >= kReachM) continue;
        if (const double own = cost(entry); own < least) {
          least = own;
          cheapest = &entry;
        }
      }
    }
  }
  return cheapest;
}

ViewId PosedViews::MostLike(const Rigid3& map_from_camera) const {
  // The cosine of 45 degrees, which is half of the least error that a mistake in the axes makes.
  constexpr double kMinUpCosine = 0.707;
  const cv::Vec3d ahead_m(0, 0, 2);  // About where the things in a room are.
  const Entry* found = Cheapest(map_from_camera.translation, [&](const Entry& entry) {
    const Rigid3& other = entry.map_from_camera;
    if (other.rotation.row(2).dot(map_from_camera.rotation.row(2)) < kMinUpCosine) return kInfinity;
    return cv::norm(other.translation - map_from_camera.translation) +
           cv::norm(other * ahead_m - map_from_camera * ahead_m);
  });
  return found != nullptr ? found->id : ViewId{};
}

}  // namespace wayfix
