#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/map/pose_belief.h"
#include "server/place/views/route_graph.h"

namespace wayfix {

// The hypothesis that the camera is at one station.
struct Hypothesis {
  // These ids stay valid in a new model, whose stations may be numbered afresh.
  ViewId view;
  PlaceId place;

  double probability = 0;
  double speed = 0;  // In Station::along for each of the camera's intervals; negative in reverse.
};

// Where a camera may be. It is kept at three levels of detail (station, place and map), so that its
// size does not depend on the map's. The probabilities add up to 1.
struct Distribution {
  // The same distribution over the stations of `route`. What was held by a view that is gone
  // passes to its place, and from a place that is gone to the whole map.
  Distribution For(const RouteGraph& route) const;

  // A station's own probability, with its share of its place's and the map's.
  double At(const RouteGraph& route, int station) const;

  // Adds to the station's hypothesis, whose speed becomes the weighted mean.
  void Add(const RouteGraph& route, int station, double probability, double speed);

  // Normalises, and folds the least likely hypotheses into their places, and places into the map.
  void Tidy();

  // Heaviest first.
  std::vector<WeightedPlace> Places() const;

  std::map<int, Hypothesis> stations;
  std::map<PlaceId, double> somewhere_in;
  double anywhere = 1;
  double off_map = 0;
};

// Log-likelihood ratios: how much better a frame is explained by the camera being at a station
// than by its being off the map.
struct Evidence {
  struct Entry {
    int station = kNoStation;
    double log_ratio = 0;
  };

  std::vector<Entry> stations;  // Each at most once.
  double elsewhere = 0;         // For all the others.
};

// Bayes' rule: p(x | z) ∝ exp(log_ratio(x)) · p(x).
Distribution Update(const Distribution& prior, const Evidence& evidence, const RouteGraph& route);

// Multiplies each place's probability by its `odds`, relative to the other places. That says
// nothing of whether the camera can recognise them, so the probability of being off the map is
// unchanged.
Distribution Favour(Distribution distribution, const std::map<PlaceId, double>& odds);

}  // namespace wayfix
