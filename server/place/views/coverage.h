// Finds the weak spots of a map's views, for the training report.
#pragma once

#include <span>
#include <vector>

#include "server/place/views/route_graph.h"

namespace wayfix {

struct PlaceConfusion {
  PlaceId place;
  PlaceId mistaken_for;
  double share = 0;  // Of the place's stations, those with a twin in the other.
};

// Pairs of places that a single frame often cannot tell apart, worst first.
std::vector<PlaceConfusion> FindConfusions(const RouteGraph& route);

// Places in which no two posed views face apart or, without poses, that no two passes cross in
// opposite directions.
std::vector<PlaceId> FindSeenOneWay(std::span<const View> views);

}  // namespace wayfix
