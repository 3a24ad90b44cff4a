#include "client/site/regions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>

#include "common/geometry.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

int IndexOf(const v1::Grid& grid, cv::Point cell) { return cell.y * grid.width() + cell.x; }

bool IsFree(const v1::Grid& grid, cv::Point cell) {
  return cv::Rect(0, 0, grid.width(), grid.height()).contains(cell) &&
         static_cast<uint8_t>(grid.occupancy()[IndexOf(grid, cell)]) < 50;
}

// A diagonal step needs both cells beside it, or it would slip through a slanted wall.
bool CanStep(const v1::Grid& grid, cv::Point from, cv::Point to) {
  return IsFree(grid, to) && IsFree(grid, {from.x, to.y}) && IsFree(grid, {to.x, from.y});
}

}  // namespace

std::optional<cv::Point> NearestFreeCell(const v1::Grid& grid, cv::Point2d point, double reach_m) {
  const Rigid3 grid_from_map = FromWire(grid.map_from_grid())->Inverse();
  const cv::Vec3d at = grid_from_map * cv::Vec3d(point.x, point.y, 0) / grid.resolution_m();
  double least = std::max(1.0, reach_m / grid.resolution_m());
  const auto within = [](double cell, uint32_t cells) {
    return static_cast<int>(std::clamp<double>(cell, 0, cells - 1));
  };
  const cv::Point low(within(at[0] - least, grid.width()), within(at[1] - least, grid.height()));
  const cv::Point high(within(at[0] + least, grid.width()), within(at[1] + least, grid.height()));
  std::optional<cv::Point> nearest;
  for (int y = low.y; y <= high.y; ++y) {
    for (int x = low.x; x <= high.x; ++x) {
      const double distance = std::hypot(x + 0.5 - at[0], y + 0.5 - at[1]);
      if (distance < least && IsFree(grid, {x, y})) {
        least = distance;
        nearest = {x, y};
      }
    }
  }
  return nearest;
}

// Dijkstra's search from all seeds at once.
Regions GrowRegions(const v1::Grid& grid, const std::vector<RegionSeed>& seeds) {
  // 17 / 12 is within 0.2% of the root of 2.
  constexpr int kStraight = 12;
  constexpr int kDiagonal = 17;
  const std::array<cv::Point, 8> steps = {
      {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}};

  Regions regions{.of_cell = std::vector<uint32_t>(grid.occupancy().size())};
  std::vector<int> distances(regions.of_cell.size(), std::numeric_limits<int>::max());
  using Visit = std::tuple<int, int, int>;  // Distance, x and y.
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> frontier;
  const auto reach = [&](cv::Point cell, int distance, uint32_t region) {
    const int index = IndexOf(grid, cell);
    if (distance >= distances[index]) return;
    distances[index] = distance;
    regions.of_cell[index] = region;
    frontier.emplace(distance, cell.x, cell.y);
  };
  for (const RegionSeed& seed : seeds) reach(seed.cell, 0, seed.region);
  while (!frontier.empty()) {
    const auto [distance, x, y] = frontier.top();
    frontier.pop();
    const cv::Point cell(x, y);
    if (distance > distances[IndexOf(grid, cell)]) continue;
    const uint32_t region = regions.of_cell[IndexOf(grid, cell)];
    for (const cv::Point step : steps) {
      if (!CanStep(grid, cell, cell + step)) continue;
      const bool diagonal = step.x != 0 && step.y != 0;
      const int next = IndexOf(grid, cell + step);
      if (!diagonal && distances[next] <= distance && regions.of_cell[next] != region) {
        regions.touching.insert(std::minmax(region, regions.of_cell[next]));
      }
      reach(cell + step, distance + (diagonal ? kDiagonal : kStraight), region);
    }
  }
  return regions;
}

}  // namespace wayfix::client
