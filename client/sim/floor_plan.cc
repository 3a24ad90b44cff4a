#include "client/sim/floor_plan.h"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/core.hpp>

#include "common/files.h"
#include "common/image_codec.h"
#include "common/status.h"

namespace wayfix::client::sim {
namespace {

cv::Rect2f Around(cv::Point2f centre, cv::Size2f size) {
  return {centre - cv::Point2f(size) / 2, size};
}

bool LeadsToMappedPlace(const Building& building, const std::optional<Doorway>& doorway) {
  return doorway && building.places()[doorway->to].is_mapped;
}

// The floor of a place and of its doorways, each reaching to the edge of its lot.
std::vector<cv::Rect2f> Floors(const Building& building, const Place& place) {
  std::vector<cv::Rect2f> floors = {Around(place.centre, place.size)};
  for (int side = 0; side < 4; ++side) {
    if (!LeadsToMappedPlace(building, place.doorways[side])) continue;
    floors.push_back(Around((place.centre + place.DoorwayCentre(side)) / 2,
                            side % 2 == 0 ? cv::Size2f(kLotSizeM / 2, kDoorwayWidthM)
                                          : cv::Size2f(kDoorwayWidthM, kLotSizeM / 2)));
  }
  return floors;
}

std::string TopologyText(const Building& building) {
  std::string text = "grid: map.yaml\nplaces:\n";
  for (const Place& place : building.places()) {
    if (!place.is_mapped) continue;
    std::vector<std::string> neighbours;
    for (const std::optional<Doorway>& doorway : place.doorways) {
      if (LeadsToMappedPlace(building, doorway)) {
        neighbours.push_back(building.places()[doorway->to].name);
      }
    }
    const cv::Rect2f lot = place.Lot();
    text += fmt::format(
        "  - name: {0}\n"
        "    outline: [[{1}, {2}], [{3}, {2}], [{3}, {4}], [{1}, {4}]]\n"
        "    neighbours: [{5}]\n",
        place.name, lot.x, lot.y, lot.br().x, lot.br().y, fmt::join(neighbours, ", "));
  }
  return text;
}

}  // namespace

FloorPlan DrawFloorPlan(const Building& building) {
  constexpr float kMarginM = 0.5;
  cv::Rect2f extent;
  std::vector<cv::Rect2f> floors;
  for (const Place& place : building.places()) {
    if (!place.is_mapped) continue;
    extent |= Around(place.centre, {kLotSizeM + 2 * kMarginM, kLotSizeM + 2 * kMarginM});
    for (const cv::Rect2f& floor : Floors(building, place)) floors.push_back(floor);
  }
  const auto cells = [&](const cv::Rect2f& area) {
    return cv::Rect(cv::Point((area.tl() - extent.tl()) / FloorPlan::kResolutionM),
                    cv::Point((area.br() - extent.tl()) / FloorPlan::kResolutionM));
  };
  cv::Mat1b south_first(cells(extent).size(), FloorPlan::kUnknown);
  for (const cv::Rect2f& floor : floors) {
    south_first(cells(floor) - cv::Point(1, 1) + cv::Size(2, 2)) = FloorPlan::kOccupied;
  }
  for (const cv::Rect2f& floor : floors) south_first(cells(floor)) = FloorPlan::kFree;
  FloorPlan plan{.origin = extent.tl()};
  cv::flip(south_first, plan.image, 0);
  return plan;
}

absl::Status WriteFloorPlan(const Building& building, const std::filesystem::path& folder) {
  const FloorPlan plan = DrawFloorPlan(building);
  RETURN_IF_ERROR(WriteFile(folder / "map.png", EncodePng(plan.image)));
  RETURN_IF_ERROR(WriteFile(folder / "map.yaml",
                            fmt::format("image: map.png\nresolution: {}\norigin: [{}, {}, 0]\n"
                                        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
                                        FloorPlan::kResolutionM, plan.origin.x, plan.origin.y)));
  return WriteFile(folder / "topology.yaml", TopologyText(building));
}

}  // namespace wayfix::client::sim
