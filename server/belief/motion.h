#pragma once

#include <optional>

#include "server/belief/distribution.h"
#include "server/map/topology.h"

namespace wayfix {

// How robots move. Each chance is for one of a camera's intervals, between two pictures that
// differ.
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
  double speed_gain = 0.35;  // How far each step pulls the speed towards itself.
};

// What passed between two pictures.
struct Elapsed {
  double intervals = 0;          // Of the camera's usual ones.
  std::optional<double> travel;  // By odometry, measured as Station::along is in metres.
};

// Where a camera that was at `before` may be now.
Distribution Predict(const Distribution& before, const Elapsed& elapsed, const RouteGraph& route,
                     const Topology& topology, const MotionModel& model = {});

}  // namespace wayfix
