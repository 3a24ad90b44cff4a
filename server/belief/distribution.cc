#include "server/belief/distribution.h"

#include <algorithm>

namespace wayfix {
namespace {

constexpr double kFaint = 1e-4;
// Only the shortlist's stations are ever aligned, and chance is measured among them. So a larger
// map hardly thins the share of "anywhere" that such a station has.
constexpr int kRivalStations = 200;

void Normalize(Distribution& distribution) {
  double total = distribution.anywhere + distribution.OffMap();
  for (const auto& [station, hypothesis] : distribution.stations) total += hypothesis.probability;
  for (const auto& [place, probability] : distribution.somewhere_in) total += probability;
  for (auto& [station, probability] : distribution.mirages) probability /= total;
  for (auto& [station, hypothesis] : distribution.stations) hypothesis.probability /= total;
  for (auto& [place, probability] : distribution.somewhere_in) probability /= total;
  distribution.anywhere /= total;
  distribution.off_map /= total;
}

}  // namespace

Distribution Distribution::For(const ViewIndex& index) const {
  Distribution moved{.anywhere = anywhere, .off_map = off_map};
  for (const auto& [station, probability] : mirages) {
    // A mirage that lands on another station of a new model fades with the next frame.
    (station < index.route().size() ? moved.mirages[station] : moved.off_map) += probability;
  }
  const auto add_to_place = [&](PlaceId place, double probability) {
    (index.route().StationsOf(place).empty() ? moved.anywhere : moved.somewhere_in[place]) +=
        probability;
  };
  for (const auto& [place, probability] : somewhere_in) add_to_place(place, probability);
  for (const auto& [old_station, hypothesis] : stations) {
    if (const int station = index.StationOf(hypothesis.view); station != kNoStation) {
      moved.Add(index, station, hypothesis.probability, hypothesis.speed);
    } else {
      add_to_place(hypothesis.place, hypothesis.probability);
    }
  }
  return moved;
}

double Distribution::At(const RouteGraph& route, int station) const {
  double probability = anywhere / std::min(route.size(), kRivalStations);
  if (const auto place = somewhere_in.find(route[station].place); place != somewhere_in.end()) {
    probability += place->second / route.StationsOf(place->first).size();
  }
  if (const auto own = stations.find(station); own != stations.end()) {
    probability += own->second.probability;
  }
  return probability;
}

double Distribution::MirageAt(const RouteGraph& route, int station) const {
  const auto own = mirages.find(station);
  return off_map / std::min(route.size(), kRivalStations) +
         (own == mirages.end() ? 0 : own->second);
}

double Distribution::OffMap() const {
  double total = off_map;
  for (const auto& [station, probability] : mirages) total += probability;
  return total;
}

void Distribution::Add(const ViewIndex& index, int station, double probability, double speed) {
  if (probability <= 0) return;
  Hypothesis& hypothesis = stations[station];
  hypothesis.view = index.IdOf(index.route()[station].first_view);
  hypothesis.place = index.route()[station].place;
  hypothesis.probability += probability;
  hypothesis.speed += (speed - hypothesis.speed) * probability / hypothesis.probability;
}

void Distribution::Scale(const std::function<double(PlaceId)>& factor) {
  for (auto& [station, hypothesis] : stations) hypothesis.probability *= factor(hypothesis.place);
  for (auto& [place, probability] : somewhere_in) probability *= factor(place);
  Normalize(*this);
}

void Distribution::Tidy() {
  Normalize(*this);
  for (const auto& [station, hypothesis] : stations) {
    if (hypothesis.probability < kFaint) somewhere_in[hypothesis.place] += hypothesis.probability;
  }
  std::erase_if(stations, [](const auto& entry) { return entry.second.probability < kFaint; });
  for (const auto& [place, probability] : somewhere_in) {
    if (probability < kFaint) anywhere += probability;
  }
  for (const auto& [station, probability] : mirages) {
    if (probability < kFaint) off_map += probability;
  }
  const auto is_faint = [](const auto& entry) { return entry.second < kFaint; };
  std::erase_if(somewhere_in, is_faint);
  std::erase_if(mirages, is_faint);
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

}  // namespace wayfix
