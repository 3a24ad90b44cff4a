#include "server/map/topology.h"

#include <algorithm>

#include "common/status.h"

namespace wayfix {

absl::Status Grid::Validate() const {
  const std::int64_t cells = std::int64_t{width} * height;
  if (width <= 0 || height <= 0 || std::ssize(occupancy) != cells) {
    return InvalidArgument("the grid is {}x{} but has {} cells", width, height, occupancy.size());
  }
  if (!places.empty() && std::ssize(places) != cells) {
    return InvalidArgument("the grid has {} cells but places for {}", cells, places.size());
  }
  if (!(resolution_m >= 1e-4 && resolution_m <= 1e4)) {
    return InvalidArgument("the grid's resolution is {} m; must be from 0.0001 to 10000",
                           resolution_m);
  }
  return absl::OkStatus();
}

PlaceId Grid::PlaceAt(const cv::Vec3d& point) const {
  if (places.empty()) return {};
  const cv::Vec3d cell = map_from_grid.Inverse() * point / resolution_m;
  if (!(cell[0] >= 0 && cell[0] < width && cell[1] >= 0 && cell[1] < height)) return {};
  return {places[static_cast<std::size_t>(cell[1]) * width + static_cast<std::size_t>(cell[0])]};
}

cv::Vec3d Grid::CenterOf(std::size_t cell) const {
  const std::size_t row = cell / width;
  return map_from_grid * (cv::Vec3d(cell % width + 0.5, row + 0.5, 0) * resolution_m);
}

const Place* Topology::Find(PlaceId id) const {
  const auto found = places.find(id);
  return found == places.end() ? nullptr : &found->second;
}

const Place* Topology::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(places, [&](const auto& entry) { return entry.second.name == name; });
  return found == places.end() ? nullptr : &found->second;
}

}  // namespace wayfix
