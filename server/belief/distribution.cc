#include "server/belief/distribution.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace wayfix {
namespace {

constexpr double kFaint = 1e-4;
// Evidence is measured against the best few stations that retrieval finds, however many it chose
// from. So in a map larger than this, a station's share of `anywhere` falls no further.
constexpr int kRetrievedStations = 200;
// A camera is first assumed to drive as the survey did, at a little under one station a frame.
constexpr double kUsualPace = 0.7;

double ShareOfMap(const RouteGraph& route) {
  return 1.0 / std::min(route.size(), kRetrievedStations);
}

double ShareOfPlace(const Distribution& distribution, const RouteGraph& route, PlaceId place) {
  const auto found = distribution.somewhere_in.find(place);
  return found == distribution.somewhere_in.end() ? 0
                                                  : found->second / route.StationsOf(place).size();
}

double OnMap(const Distribution& distribution) {
  double total = distribution.anywhere;
  for (const auto& [station, hypothesis] : distribution.stations) total += hypothesis.probability;
  for (const auto& [place, probability] : distribution.somewhere_in) total += probability;
  return total;
}

void ScaleOnMap(Distribution& distribution, double factor) {
  for (auto& [station, hypothesis] : distribution.stations) hypothesis.probability *= factor;
  for (auto& [place, probability] : distribution.somewhere_in) probability *= factor;
  distribution.anywhere *= factor;
}

}  // namespace

Distribution Distribution::For(const RouteGraph& route) const {
  Distribution moved{.anywhere = anywhere, .off_map = off_map};
  const auto add_to_place = [&](PlaceId place, double probability) {
    (route.StationsOf(place).empty() ? moved.anywhere : moved.somewhere_in[place]) += probability;
  };
  for (const auto& [place, probability] : somewhere_in) add_to_place(place, probability);
  for (const auto& [old_station, hypothesis] : stations) {
    if (const int station = route.StationOf(hypothesis.view); station != kNoStation) {
      moved.Add(route, station, hypothesis.probability, hypothesis.speed);
    } else {
      add_to_place(hypothesis.place, hypothesis.probability);
    }
  }
  return moved;
}

double Distribution::At(const RouteGraph& route, int station) const {
  const auto own = stations.find(station);
  return (own == stations.end() ? 0 : own->second.probability) +
         ShareOfPlace(*this, route, route[station].place) + anywhere * ShareOfMap(route);
}

void Distribution::Add(const RouteGraph& route, int station, double probability, double speed) {
  if (probability <= 0) return;
  Hypothesis& hypothesis = stations[station];
  hypothesis.view = route[station].view;
  hypothesis.place = route[station].place;
  hypothesis.probability += probability;
  hypothesis.speed += (speed - hypothesis.speed) * probability / hypothesis.probability;
}

void Distribution::Tidy() {
  const double total = OnMap(*this) + off_map;
  ScaleOnMap(*this, 1 / total);
  off_map /= total;
  for (const auto& [station, hypothesis] : stations) {
    if (hypothesis.probability < kFaint) somewhere_in[hypothesis.place] += hypothesis.probability;
  }
  std::erase_if(stations, [](const auto& entry) { return entry.second.probability < kFaint; });
  for (const auto& [place, probability] : somewhere_in) {
    if (probability < kFaint) anywhere += probability;
  }
  std::erase_if(somewhere_in, [](const auto& entry) { return entry.second < kFaint; });
}

std::vector<WeightedPlace> Distribution::Places() const {
  std::map<PlaceId, double> totals = somewhere_in;
  for (const auto& [station, hypothesis] : stations) {
    totals[hypothesis.place] += hypothesis.probability;
  }
  std::vector<WeightedPlace> places;
  places.reserve(totals.size());
  for (const auto& [place, total] : totals) places.push_back({.place = place, .weight = total});
  std::ranges::stable_sort(places, std::greater(), &WeightedPlace::weight);
  return places;
}

Distribution Update(const Distribution& prior, const Evidence& evidence, const RouteGraph& route) {
  // The stations that have evidence of their own are first split off from their place and the map.
  Distribution posterior = prior;
  const double share_of_map = prior.anywhere * ShareOfMap(route);

  for (const Evidence::Entry& entry : evidence.stations) {
    const Station& station = route[entry.station];
    const double share_of_place = ShareOfPlace(prior, route, station.place);
    if (share_of_place > 0) posterior.somewhere_in[station.place] -= share_of_place;
    posterior.anywhere = std::max(0.0, posterior.anywhere - share_of_map);
    posterior.Add(route, entry.station, share_of_map + share_of_place,
                  kUsualPace * station.spacing);
  }
  ScaleOnMap(posterior, std::exp(evidence.elsewhere));

  for (const auto& [station, log_ratio] : evidence.stations) {
    if (const auto own = posterior.stations.find(station); own != posterior.stations.end()) {
      own->second.probability *= std::exp(log_ratio - evidence.elsewhere);
    }
  }
  posterior.Tidy();
  return posterior;
}

Distribution Favour(Distribution distribution, const std::map<PlaceId, double>& odds) {
  if (odds.empty()) return distribution;
  const double on_map = OnMap(distribution);
  const auto odds_of = [&](PlaceId place) { return odds.contains(place) ? odds.at(place) : 1; };
  for (auto& [station, hypothesis] : distribution.stations)
    hypothesis.probability *= odds_of(hypothesis.place);
  for (auto& [place, probability] : distribution.somewhere_in) probability *= odds_of(place);
  if (on_map > 0) ScaleOnMap(distribution, on_map / OnMap(distribution));
  return distribution;
}

}  // namespace wayfix
