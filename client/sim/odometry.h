#pragma once

#include <cstdint>
#include <optional>

#include "client/sim/random.h"
#include "common/geometry.h"

namespace wayfix::client::sim {

// What the wheels of a robot on a level floor report. Each seed has its own steady errors of
// distance, turn and heading, as from wheels of unequal size, and its own random walk.
class WheelOdometry {
 public:
  explicit WheelOdometry(uint64_t seed);

  // Moves the robot to its next true pose, and returns odom_from_base. The first is the identity.
  Rigid3 MoveTo(const Rigid3& map_from_base);

 private:
  Random random_;
  double distance_scale_;
  double turn_scale_;
  double veer_rad_per_m_;
  std::optional<Rigid3> map_from_last_;
  Rigid3 odom_from_base_;
};

}  // namespace wayfix::client::sim
