#include "server/place/views/route_graph.h"

#include <algorithm>
#include <unordered_map>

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
// Twins run side by side: of the stations this near to one, so many have a twin near the other.
constexpr int kTwinRunSteps = 3;
constexpr int kMinTwinRun = 3;
// Lookalikes with poses are one spot up to this far apart.
constexpr double kSameSpotM = 2.5;

template <typename T>
void AddOnce(std::vector<T>& values, T value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

}  // namespace

RouteGraph::RouteGraph(std::span<const Member> members) {
  FormStations(members);
  for (int id = 0; id < size(); ++id) {
    const Station& station = stations_[id];
    places_[station.place].stations.push_back(id);
    mean_chance_ += station.chance / size();
    if (station.previous == kNoStation) continue;
    if (const PlaceId before = stations_[station.previous].place; before != station.place) {
      AddOnce(places_[station.place].neighbours, before);
      AddOnce(places_[before].neighbours, station.place);
    }
  }
  LinkLookalikes(members);
  DropLoneTwins();
}

void RouteGraph::FormStations(std::span<const Member> members) {
  FrameCode first_code;
  for (int i = 0; i < std::ssize(members); ++i) {
    const auto& [view, record] = members[i];
    const View* before = i > 0 ? members[i - 1].view : nullptr;
    const bool follows =
        before != nullptr && before->pass == view->pass &&
        (before->place == view->place || view->index - before->index <= kMaxIndexGap);
    if (!follows || before->place != view->place ||
        first_code.Similarity(record->code) < kStationSimilarity) {
      const Survey& survey = record->survey;
      if (follows) stations_.back().next = size();
      stretch_of_station_.push_back(follows ? stretch_of_station_.back() : size());
      stations_.push_back(
          {.place = view->place,
           .first_view = i,
           .previous = follows ? size() - 1 : kNoStation,
           .overlaps_previous = follows && survey.previous_score > survey.chance + kOverlapMargin,
           .chance = survey.chance});
      first_code = FrameCode::OfView(record->code);
    }
    stations_.back().end_view = i + 1;
    station_of_view_.push_back(size() - 1);
  }
}

void RouteGraph::LinkLookalikes(std::span<const Member> members) {
  std::unordered_map<ViewId, int> member_of;
  for (int i = 0; i < std::ssize(members); ++i) member_of[members[i].view->id] = i;
  for (int id = 0; id < size(); ++id) {
    const Member& member = members[stations_[id].first_view];
    const Survey& survey = member.record->survey;
    for (std::size_t i = 0; i < survey.lookalikes.size(); ++i) {
      const auto found = member_of.find(survey.lookalikes[i]);
      if (found == member_of.end() || StationOfView(found->second) == id) continue;
      const int other = StationOfView(found->second);
      const bool same_spot = IsSameSpot(*member.view, id, *members[found->second].view, other);
      const float twin_score = std::max(survey.previous_score, survey.chance + kTwinMargin);
      if (!same_spot && survey.lookalike_scores[i] < twin_score - kTwinSlack) continue;
      const auto links = same_spot ? &Station::same_spot : &Station::twins;
      AddOnce(stations_[id].*links, other);
      AddOnce(stations_[other].*links, id);
    }
  }
}

// Along a colonnade, two views may match by luck. Taking them for twins would make the whole
// stretch ambiguous.
void RouteGraph::DropLoneTwins() {
  const auto runs_beside = [&](int station, int twin) {
    std::vector<int> own;
    std::vector<int> opposite;
    AddStretch(station, kTwinRunSteps, own);
    AddStretch(twin, kTwinRunSteps, opposite);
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

// Pictures cannot tell a second visit from a twin corridor, so the labels and poses do.
bool RouteGraph::IsSameSpot(const View& view, int station, const View& other_view,
                            int other) const {
  if (view.map_from_camera && other_view.map_from_camera &&
      cv::norm(view.map_from_camera->translation - other_view.map_from_camera->translation) >
          kSameSpotM) {
    return false;
  }
  // Two recordings may put a boundary a little apart.
  const auto borders = [&](int from, PlaceId place) {
    return std::ranges::any_of(std::array{-1, 0, 1}, [&](int steps) {
      const int near = Step(from, steps);
      return near != kNoStation && stations_[near].place == place &&
             (steps == 0 || stations_[std::max(near, from)].overlaps_previous);
    });
  };
  return borders(station, other_view.place) || borders(other, view.place);
}

int RouteGraph::Step(int station, int steps) const {
  const int reached = station + steps;
  const bool on_pass = reached >= 0 && reached < size() &&
                       stretch_of_station_[reached] == stretch_of_station_[station];
  return on_pass ? reached : kNoStation;
}

void RouteGraph::AddStretch(int station, int steps, std::vector<int>& stations) const {
  AddOnce(stations, station);
  for (const int direction : {-1, 1}) {
    for (int from = station, left = steps; left > 0; from += direction, --left) {
      const int to = Step(from, direction);
      if (to == kNoStation || (stations_[to].place != stations_[from].place &&
                               !stations_[std::max(from, to)].overlaps_previous)) {
        break;
      }
      AddOnce(stations, to);
    }
  }
}

std::vector<int> RouteGraph::Around(int station, int steps) const {
  std::vector<int> stations;
  AddStretch(station, steps, stations);
  // A neighbour's link stands in for one that the survey missed.
  const std::vector<int> own_pass = stations;
  for (const int near : own_pass) {
    for (const int other : stations_[near].same_spot) {
      AddStretch(other, steps - std::abs(near - station), stations);
    }
  }
  return stations;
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
