#include "server/structure/structure.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/bounds.h"

namespace wayfix {
namespace {

// Views are sought in the camera's tile and the eight around it.
constexpr double kTileM = 5;

}  // namespace

double OrbitAngle(ViewId view) {
  constexpr std::array kEighthTurns = {1, -2, 3, -1, 2, -3};
  return kEighthTurns[view.value % kEighthTurns.size()] * std::numbers::pi / 4;
}

std::size_t ViewPoints::bytes() const {
  return (seen.points.size() + orbited.points.size()) *
             (sizeof(ViewPoint) + sizeof(ShortDescriptor)) +
         shades.size() * sizeof(Shade);
}

Structure::Structure(std::vector<Keyframe> views, PointLoader load_points)
    : views_(std::move(views)), load_points_(std::move(load_points)) {
  std::erase_if(views_, [](const Keyframe& view) { return !IsPossible(view.pinhole); });
  std::ranges::sort(views_, {}, &Keyframe::id);
  for (int i = 0; i < std::ssize(views_); ++i) {
    views_in_tile_[TileOf(views_[i].map_from_camera.translation)].push_back(i);
  }
}

Structure::Tile Structure::TileOf(const cv::Vec3d& position) {
  const auto index = [](double metres) {
    return static_cast<int>(std::clamp(std::floor(metres / kTileM), -1e9, 1e9));
  };
  return {index(position[0]), index(position[1])};
}

const Keyframe* Structure::Find(ViewId id) const {
  const auto found = std::ranges::lower_bound(views_, id, {}, &Keyframe::id);
  return found != views_.end() && found->id == id ? &*found : nullptr;
}

std::vector<const Keyframe*> Structure::Near(const cv::Vec3d& position) const {
  const auto [column, row] = TileOf(position);
  std::vector<const Keyframe*> near;
  for (int k = 0; k < 9; ++k) {
    const auto tile = views_in_tile_.find({column + k % 3 - 1, row + k / 3 - 1});
    if (tile == views_in_tile_.end()) continue;
    for (const int index : tile->second) near.push_back(&views_[index]);
  }
  return near;
}

}  // namespace wayfix
