// Turns a distribution into a status and candidates that a robot can act on.
#pragma once

#include <vector>

#include "server/belief/distribution.h"
#include "server/map/place_answer.h"
#include "server/map/topology.h"

namespace wayfix {

// The probability that a fix, or a verified pose, must reach.
inline constexpr double kSureProbability = 0.9;

inline constexpr std::size_t kMaxCandidates = 10;

// A station, with all those around it.
struct Location {
  int station = kNoStation;
  double probability = 0;
};

struct Verdict {
  FrameStatus status = FrameStatus::kUnknownPlace;
  std::vector<Location> locations;  // Separate, and likeliest first.
};

// Locations in one place never compete: whichever is right, the place is. Stations of places that
// `topology` no longer has are passed over. `map_probability` is that of this map, among
// the several that the robot may be in.
Verdict Decide(const Distribution& distribution, const RouteGraph& route, const Topology& topology,
               double map_probability = 1);

}  // namespace wayfix
