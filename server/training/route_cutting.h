// From how a route's views resemble each other to places. See FindPlaces.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/map/view.h"
#include "server/training/find_places.h"
#include "server/training/visits.h"

namespace wayfix {

// One view of a route. Those that have a place come first; then each pass in order.
struct RouteStep {
  const View* view;
  // How much the few steps before this one resemble it and the few after, from about 0 to 1.
  float continuity = 0;
  // An earlier step that was taken at the same spot, on another visit.
  std::optional<int> revisits;
};

std::vector<FoundPlace> CutIntoPlaces(std::span<const RouteStep> route);

}  // namespace wayfix
