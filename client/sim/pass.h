#pragma once

#include <cstdint>

#include "client/sim/conditions.h"
#include "client/sim/route.h"

namespace wayfix::client::sim {

struct Pass {
  RouteOptions route;
  Conditions conditions;
};

// Lap `number` of a series. The first is a survey: at noon, down the middle, with nobody about.
// Each later one has its own path, speed and light, with loose things moved and people walking by.
Pass NumberedPass(int number, uint64_t seed = 1);

}  // namespace wayfix::client::sim
