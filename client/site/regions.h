#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <opencv2/core/types.hpp>

#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// The free cell nearest to a point of the map, if one lies within `reach_m`. Free means an
// occupancy from 0 to 49.
std::optional<cv::Point> NearestFreeCell(const v1::Grid& grid, cv::Point2d point, double reach_m);

struct RegionSeed {
  cv::Point cell;
  uint32_t region = 0;  // From 1.
};

struct Regions {
  // For each cell of the grid, or 0 where no seed can be reached.
  std::vector<uint32_t> of_cell;
  // Pairs of regions that share a border, the lower first.
  std::set<std::pair<uint32_t, uint32_t>> touching;
};

// Gives each free cell to the seed that is nearest by a path over free cells.
Regions GrowRegions(const v1::Grid& grid, const std::vector<RegionSeed>& seeds);

}  // namespace wayfix::client
