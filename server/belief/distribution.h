#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "server/map/pose_belief.h"
#include "server/place/views/view_index.h"

namespace wayfix {

// What a camera is first taken to do: drive the way its views were recorded.
inline constexpr double kUsualSpeed = 0.7;

// That the camera is at one station.
struct Hypothesis {
  // These outlast the model, whose stations may be numbered afresh.
  ViewId view;
  PlaceId place;
  double probability = 0;
  double speed = 0;  // Stations along the pass for each frame; negative in reverse.
};

// Where a camera may be, at three levels of detail, so that its size does not depend on the map's.
// The probabilities add up to 1.
struct Distribution {
  // The same distribution over the stations of `index`. What was held by a view that is gone
  // passes to its place, and from a place that is gone to the whole map.
  Distribution For(const ViewIndex& index) const;

  // A station's own probability, with its share of its place's and the map's.
  double At(const RouteGraph& route, int station) const;
  // The same for a mirage of the station, with its share of being off the map.
  double MirageAt(const RouteGraph& route, int station) const;

  // Adds to the station's hypothesis, whose speed becomes the weighted mean.
  void Add(const ViewIndex& index, int station, double probability, double speed);

  // Multiplies what is held for each place and its stations, and normalises.
  void Scale(const std::function<double(PlaceId)>& factor);

  // Normalises, and hands the faintest hypotheses and places to the level above.
  void Tidy();

  // Whether or not at a mirage.
  double OffMap() const;

  // Heaviest first.
  std::vector<WeightedPlace> Places() const;

  std::map<int, Hypothesis> stations;
  std::map<PlaceId, double> somewhere_in;
  double anywhere = 0.75;
  double off_map = 0.25;
  // Off the map, but somewhere that resembles a station. A resemblance lasts for many frames, so
  // without these its frames would add up to a false fix.
  std::map<int, double> mirages;
};

}  // namespace wayfix
