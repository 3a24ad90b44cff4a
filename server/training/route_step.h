#pragma once

#include <optional>

#include "server/map/view.h"
#include "server/training/colour_signature.h"

namespace wayfix {

// What the route passes just before a step. Places preferably end there.
enum class Junction { kNone, kTurn, kDoorway };

// One view of a route. A route has a map's views pass by pass, in the order driven. The fields
// after `colours` are filled only for views that have no place.
struct RouteStep {
  const View* view;
  ColourSignature colours;
  // For a view without a pose: 1 if its camera looks the way it travels, -1 if back, else 0.
  int facing = 0;
  Junction junction = Junction::kNone;
  // A step at the same spot on another visit, which has a place or comes earlier.
  std::optional<int> revisits;
};

}  // namespace wayfix
