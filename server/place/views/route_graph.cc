#include "server/place/views/route_graph.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

namespace wayfix {
namespace {

// A view joins a station if their codes are this similar.
constexpr float kStationSimilarity = 0.4F;
// A pass is cut where this many views are missing between two places: a place was removed.
constexpr int kMaxIndexGap = 8;
// Two views overlap if they align this far above chance.
constexpr float kOverlapMargin = 0.4F;
// A twin aligns about as well as the view just before does, and far above chance.
constexpr float kTwinSlack = 0.3F;
constexpr float kTwinMargin = 1.5F;
// Twin stretches run side by side. Of the stations within kTwinRunSteps of one twin, at least
// kMinTwinRun must have a twin near the other.
constexpr int kTwinRunSteps = 3;
constexpr int kMinTwinRun = 3;
// Similar views with poses show the same spot if they are at most this far apart.
constexpr double kSameSpotM = 2.5;
// Similar views of one pass that are this close, in metres plus radians, show the same spot even if
// they are labelled as two places. That does not hold for two passes, which may be on two floors.
constexpr double kRevisitTravel = 0.75;
constexpr int kLapEndSteps = 3;
// At most this share of a place's photographs can show its border with one neighbour.
constexpr double kBorderShare = 0.25;
// A pass is unordered if, of at least this many trials, less than this share suggest an order.
constexpr int kOrderTrials = 20;
constexpr double kOrderedShare = 0.65;
constexpr double kOrderSigmas = 2.5;  // Of the binomial count for a shuffled pass.
// The least spacing of stations, which keeps those of a camera that stood still apart.
constexpr double kMinSpacingM = 0.02;

template <typename T>
void AddOnce(std::vector<T>& values, T value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

double Travel(const Rigid3& from, const Rigid3& to) {
  return std::max(kMinSpacingM, cv::norm(to.translation - from.translation) +
                                    AngleBetween(from.rotation, to.rotation));
}

}  // namespace

RouteGraph::RouteGraph(std::span<const Member> members) {
  FormStations(members);
  const auto pass_of = [&](int station) {
    return members[stations_[station].first_view].view->pass;
  };
  for (int begin = 0, end = 0; begin < size(); begin = end) {
    while (end < size() && pass_of(end) == pass_of(begin)) ++end;
    ChainStations(members, begin, end);
  }
  for (int id = 0; id < size(); ++id) places_[stations_[id].place].stations.push_back(id);
  LinkLookalikes(ListLookalikes(members));
  DropLoneTwins();
  LinkPlaces();
  for (const Station& station : stations_)
    aliasing_ += (station.lookalike - station.chance) / size();
}

void RouteGraph::FormStations(std::span<const Member> members) {
  FrameCode first_code;
  for (int i = 0; i < std::ssize(members); ++i) {
    const auto& [view, record] = members[i];
    const View* before = i > 0 ? members[i - 1].view : nullptr;
    if (before == nullptr || before->pass != view->pass || before->place != view->place ||
        first_code.Similarity(record->code) < kStationSimilarity) {
      const Survey& survey = record->survey;
      stations_.push_back({.place = view->place,
                           .view = view->id,
                           .first_view = i,
                           .chance = survey.chance,
                           .neighbour = survey.previous_score,
                           .lookalike = survey.chance});
      first_code = FrameCode::OfView(record->code);
    }
    stations_.back().end_view = i + 1;
    station_of_view_.push_back(size() - 1);
    view_of_id_[view->id] = i;
  }
}

// The stations of one pass follow each other, unless its pictures show that they are in no order.
void RouteGraph::ChainStations(std::span<const Member> members, int begin, int end) {
  const auto first_of = [&](int station) { return members[stations_[station].first_view]; };
  const auto overlaps = [&](int station) {
    const Survey& survey = first_of(station).record->survey;
    return !survey.done() || survey.previous_score > survey.chance + kOverlapMargin;
  };
  // In an ordered pass, a station is nearly always more like the next than like the third after it.
  // Among shuffled photographs of one place, that holds only half of the time.
  int trials = 0;
  int nearer = 0;
  bool posed = true;
  for (int id = begin; id < end; ++id) {
    posed = posed && first_of(id).view->map_from_camera;
    if (id + 3 >= end || stations_[id + 3].place != stations_[id].place) continue;
    const FrameCode code = FrameCode::OfView(first_of(id).record->code);
    ++trials;
    nearer += code.Similarity(first_of(id + 1).record->code) >
                      code.Similarity(first_of(id + 3).record->code)
                  ? 1
                  : 0;
  }
  // A camera that pans fast overlaps little, and only a long pass shows that its share is no
  // chance.
  const double beyond_chance = trials / 2.0 + kOrderSigmas * std::sqrt(trials) / 2;
  const bool ordered =
      trials < kOrderTrials || nearer >= std::min(kOrderedShare * trials, beyond_chance);

  for (int id = begin; id < end; ++id) {
    Station& station = stations_[id];
    const View& view = *first_of(id).view;
    const View* before = ordered && id > begin ? members[station.first_view - 1].view : nullptr;
    if (before == nullptr ||
        (before->place != view.place && view.index - before->index > kMaxIndexGap)) {
      stretch_of_station_.push_back(id);
      continue;
    }
    stretch_of_station_.push_back(stretch_of_station_.back());
    Station& previous = stations_[id - 1];
    previous.next = id;
    station.previous = id - 1;
    station.overlaps_previous = overlaps(id);

    const double step =
        posed ? Travel(*first_of(id - 1).view->map_from_camera, *view.map_from_camera) : 1;
    station.along = previous.along + step;
    station.spacing = step;
    station.in_metres = previous.in_metres = posed;
    previous.spacing = previous.previous == kNoStation ? step : (previous.spacing + step) / 2;
  }
}

std::vector<RouteGraph::Lookalike> RouteGraph::ListLookalikes(
    std::span<const Member> members) const {
  std::vector<Lookalike> lookalikes;
  for (int id = 0; id < size(); ++id) {
    const Member& member = members[stations_[id].first_view];
    const Survey& survey = member.record->survey;
    for (std::size_t i = 0; i < survey.lookalikes.size(); ++i) {
      const auto found = view_of_id_.find(survey.lookalikes[i]);
      if (found == view_of_id_.end() || StationOfView(found->second) == id) continue;
      const View& view = *members[found->second].view;
      const int other = StationOfView(found->second);
      const float score = survey.lookalike_scores[i];
      const std::optional<Rigid3>& here = member.view->map_from_camera;
      const std::optional<Rigid3>& there = view.map_from_camera;
      const bool posed = here && there;
      const bool revisit =
          posed && member.view->pass == view.pass && Travel(*here, *there) < kRevisitTravel;
      if (!revisit && score < survey.chance + kLookalikeMargin) continue;
      lookalikes.push_back(
          {.station = id,
           .other = other,
           .score = score,
           .apart = posed && cv::norm(here->translation - there->translation) > kSameSpotM,
           .revisit = revisit,
           .close =
               score >= std::max(survey.previous_score, survey.chance + kTwinMargin) - kTwinSlack});
    }
  }
  return lookalikes;
}

// Pictures cannot tell a second visit from a twin corridor, so the labels and poses do.
void RouteGraph::LinkLookalikes(std::span<const Lookalike> lookalikes) {
  std::map<std::pair<PlaceId, PlaceId>, std::set<int>> resembling;
  for (const auto& each : lookalikes) {
    resembling[{stations_[each.station].place, stations_[each.other].place}].insert(each.station);
  }
  // Two recordings may put the boundary between two places a little apart. Among unordered
  // photographs, only a few of a place's resemble a place that it borders, whereas most would
  // resemble a copy of it.
  const auto borders = [&](int from, PlaceId place) {
    const Station& station = stations_[from];
    if (station.place == place) return true;
    if (station.previous == kNoStation && station.next == kNoStation) {
      return resembling[{station.place, place}].size() <=
             kBorderShare * StationsOf(station.place).size();
    }
    return std::ranges::any_of(std::array{station.previous, station.next}, [&](int near) {
      return Leads(from, near) && stations_[near].place == place;
    });
  };
  // A lap ends about where it began, whatever the two ends are labelled.
  const auto closes_lap = [&](int one, int other) {
    return stretch_of_station_[one] == stretch_of_station_[other] &&
           std::abs(one - other) > 2 * kLocationSteps &&
           Step(std::min(one, other), -kLapEndSteps) == kNoStation &&
           Step(std::max(one, other), kLapEndSteps) == kNoStation;
  };
  for (const auto& [one, other, score, apart, revisit, close] : lookalikes) {
    const bool same_spot =
        !apart && (revisit || closes_lap(one, other) || borders(one, stations_[other].place) ||
                   borders(other, stations_[one].place));
    for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
      Station& station = stations_[from];
      if (!same_spot) station.lookalike = std::max(station.lookalike, score);
      if (same_spot || close) AddOnce(same_spot ? station.same_spot : station.twins, to);
    }
  }
}

// Along a colonnade, two views may match by luck. Taking them for twins would make the whole
// stretch ambiguous.
void RouteGraph::DropLoneTwins() {
  const auto runs_beside = [&](int station, int twin) {
    const std::vector<int> own = Around(station, kTwinRunSteps);
    const std::vector<int> opposite = Around(twin, kTwinRunSteps);
    const int run = std::ranges::count_if(own, [&](int near) {
      return std::ranges::find_first_of(stations_[near].twins, opposite) !=
             stations_[near].twins.end();
    });
    return run >= std::min<int>(kMinTwinRun, own.size());
  };
  std::vector<std::vector<int>> kept(size());
  for (int id = 0; id < size(); ++id) {
    for (const int twin : stations_[id].twins) {
      if (runs_beside(id, twin) && runs_beside(twin, id)) kept[id].push_back(twin);
    }
  }
  for (int id = 0; id < size(); ++id) stations_[id].twins = std::move(kept[id]);
}

void RouteGraph::LinkPlaces() {
  for (int id = 0; id < size(); ++id) {
    const Station& station = stations_[id];
    std::vector<int> linked = station.same_spot;
    if (station.previous != kNoStation) linked.push_back(station.previous);
    for (const int other : linked) {
      if (stations_[other].place == station.place) continue;
      AddOnce(places_[station.place].neighbours, stations_[other].place);
      AddOnce(places_[stations_[other].place].neighbours, station.place);
    }
  }
}

bool RouteGraph::Leads(int from, int to) const {
  return to != kNoStation && (stations_[to].place == stations_[from].place ||
                              stations_[std::max(from, to)].overlaps_previous);
}

int RouteGraph::StationOf(ViewId id) const {
  const auto found = view_of_id_.find(id);
  return found == view_of_id_.end() ? kNoStation : StationOfView(found->second);
}

int RouteGraph::Step(int station, int steps) const {
  const int reached = station + steps;
  const bool on_pass = reached >= 0 && reached < size() &&
                       stretch_of_station_[reached] == stretch_of_station_[station];
  return on_pass ? reached : kNoStation;
}

std::vector<int> RouteGraph::Around(int station, int steps) const {
  // A similar view may have been taken a few steps away, so crossing to it counts as two steps.
  constexpr int kCrossingSteps = 2;
  std::vector<int> around;
  std::vector<std::vector<int>> reached_in(steps + 1 + kCrossingSteps);
  reached_in[0] = {station};
  for (int taken = 0; taken <= steps; ++taken) {
    for (const int from : reached_in[taken]) {
      const auto slot = std::ranges::lower_bound(around, from);
      if (slot != around.end() && *slot == from) continue;
      around.insert(slot, from);
      const Station& here = stations_[from];
      for (const int to : {here.previous, here.next}) {
        if (Leads(from, to)) reached_in[taken + 1].push_back(to);
      }
      std::ranges::copy(here.same_spot, std::back_inserter(reached_in[taken + kCrossingSteps]));
    }
  }
  return around;
}

bool RouteGraph::MayCoincide(int station, int other) const {
  return stations_[station].place == stations_[other].place &&
         stretch_of_station_[station] != stretch_of_station_[other];
}

std::span<const int> RouteGraph::StationsOf(PlaceId place) const {
  const auto found = places_.find(place);
  return found == places_.end() ? std::span<const int>() : found->second.stations;
}

std::span<const PlaceId> RouteGraph::NeighboursOf(PlaceId place) const {
  const auto found = places_.find(place);
  return found == places_.end() ? std::span<const PlaceId>() : found->second.neighbours;
}

}  // namespace wayfix
