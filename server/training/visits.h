// How passes run through places.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "server/map/view.h"

namespace wayfix {

// None unless both views have a pose.
std::optional<double> DistanceBetween(const View& a, const View& b);

// Whether the camera has jumped between two views that follow each other, as when a recording is
// paused. `beside_m` is the length of a step before or after theirs.
bool IsJump(const View& from, const View& to, double beside_m);

// Views that follow each other in one pass and one place. Never empty.
using Visit = std::vector<const View*>;

// Pass by pass, in the order driven.
std::vector<Visit> FindVisits(std::span<const View> views);

// The pairs of places between which a pass goes directly, each in both orders.
std::set<std::pair<PlaceId, PlaceId>> FindCrossings(std::span<const View> views);

}  // namespace wayfix
