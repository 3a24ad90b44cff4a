#include "server/belief/verdict.h"

#include <algorithm>
#include <functional>
#include <map>

namespace wayfix {
namespace {

// Groups stations into locations greedily: the most probable one with those around it, and so on.
std::vector<Location> FindLocations(const Distribution& distribution, const RouteGraph& route,
                                    const Topology& topology) {
  std::map<int, double> left;
  for (const auto& [station, hypothesis] : distribution.stations) {
    if (topology.Find(hypothesis.place) != nullptr) left[station] = hypothesis.probability;
  }
  std::vector<Location> locations;
  while (!left.empty() && locations.size() < kMaxCandidates) {
    Location& location = locations.emplace_back(
        std::ranges::max_element(left, {}, [](const auto& entry) { return entry.second; })->first);
    for (const int station : route.Around(location.station, RouteGraph::kLocationSteps)) {
      if (const auto taken = left.extract(station)) location.probability += taken.mapped();
    }
    location.probability = std::min(1.0, location.probability);
  }
  std::ranges::stable_sort(locations, std::greater(), &Location::probability);
  return locations;
}

}  // namespace

Verdict Decide(const Distribution& distribution, const RouteGraph& route, const Topology& topology,
               double map_probability) {
  Verdict verdict{.locations = FindLocations(distribution, route, topology)};
  double leading = 0;
  double rivals = 0;
  for (Location& location : verdict.locations) {
    rivals += (1 - map_probability) * location.probability;
    location.probability *= map_probability;
    const bool same_place =
        route[location.station].place == route[verdict.locations[0].station].place;
    (same_place ? leading : rivals) += location.probability;
  }
  if (leading >= kSureProbability) {
    verdict.status = FrameStatus::kLocalized;
  } else if (leading + rivals > 0.5 && leading < kSureProbability * (leading + rivals)) {
    // The camera is probably on the map, and its place would be uncertain even if that were known.
    verdict.status = FrameStatus::kAmbiguous;
  }
  return verdict;
}

}  // namespace wayfix
