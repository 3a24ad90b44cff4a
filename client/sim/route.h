#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

#include "client/sim/building.h"
#include "common/geometry.h"

namespace wayfix::client::sim {

// Where the robot is at one frame.
struct Waypoint {
  double time_s = 0;
  cv::Point2f position;
  // Radians from east towards north.
  float heading = 0;
  // The index of the place that holds `position`.
  int place = 0;

  Rigid3 MapFromBase() const { return Rigid3::FromPlanar(position.x, position.y, heading); }
};

struct RouteOptions {
  // Decides how the path, heading and pace stray.
  uint64_t seed = 1;
  // The places to drive through, each a neighbour of the one before. Empty
  // means one lap of the building's tour.
  std::vector<int> places;
  bool reverse = false;
  // At these defaults a place gets about 18 frames. Pace varies by a fifth.
  float speed_mps = 0.66;
  float frame_rate_hz = 2;
  // How far the path strays from the middle of doorways and rooms; at most 0.5.
  float wander_m = 0.25;
  // How far the heading swings from the direction of travel.
  float sway_deg = 6;
};

// A smooth drive, one waypoint a frame. It runs from doorway to doorway if its
// last place adjoins its first, so that laps join; otherwise from the middle of
// the first place to the middle of the last.
absl::StatusOr<std::vector<Waypoint>> PlanRoute(const Building& building,
                                                const RouteOptions& options);

}  // namespace wayfix::client::sim
