#pragma once

#include <optional>

#include "server/belief/distribution.h"
#include "server/map/topology.h"

namespace wayfix {

// How robots move. Each probability is for one of a camera's usual intervals between two pictures
// that differ.
struct MotionModel {
  double starts_off_map = 0.1;  // Robots are mostly switched on where they have been before.
  double leaves_map = 0.002;
  double returns_to_map = 0.12;
  double carried_away = 0.003;  // To anywhere on the map.
  double turns_off = 0.03;      // To anywhere in its place or a neighbour.
  double changes_pass = 0.1;    // To another visit to the same spot.
  // The scale of a step's error: this many stations, and this share of the step.
  double step_noise = 0.6;
  double speed_noise = 0.25;
  double speed_gain = 0.35;  // The weight of each new step in the running mean of the speed.
};

// The time and travel between two pictures.
struct Elapsed {
  double intervals = 0;          // The time, counted in the camera's usual intervals.
  std::optional<double> travel;  // By odometry, measured as Station::along is in metres.
};

// The prediction step: where a camera that was distributed as `before` may be now.
Distribution Predict(const Distribution& before, const Elapsed& elapsed, const RouteGraph& route,
                     const Topology& topology, const MotionModel& model = {});

}  // namespace wayfix
