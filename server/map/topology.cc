#include "server/map/topology.h"

#include <algorithm>

namespace wayfix {

PlaceId Grid::PlaceAt(const cv::Vec3d& point) const {
  if (places.empty()) return {};
  const cv::Vec3d cell = map_from_grid.Inverse() * point / resolution_m;
  if (!(cell[0] >= 0 && cell[0] < width && cell[1] >= 0 && cell[1] < height)) return {};
  return {places[static_cast<std::size_t>(cell[1]) * width + static_cast<std::size_t>(cell[0])]};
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
