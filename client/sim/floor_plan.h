#pragma once

#include <filesystem>

#include <absl/status/status.h>
#include <opencv2/core/mat.hpp>

#include "client/sim/building.h"

namespace wayfix::client::sim {

// The mapped places as a ROS map_server image: the top row is northmost.
struct FloorPlan {
  static constexpr uint8_t kFree = 254;
  static constexpr uint8_t kUnknown = 205;
  static constexpr uint8_t kOccupied = 0;
  static constexpr float kResolutionM = 0.1;

  cv::Mat1b image;
  // Where the image's bottom left corner lies in the map.
  cv::Point2f origin;
};

FloorPlan DrawFloorPlan(const Building& building);

// Writes the grid (map.yaml and map.png) and topology.yaml into an existing folder.
absl::Status WriteFloorPlan(const Building& building, const std::filesystem::path& folder);

}  // namespace wayfix::client::sim
