#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/map/view.h"
#include "server/place/views/view_record.h"

namespace wayfix {

inline constexpr int kNoStation = -1;

// A run of a pass's views that look nearly the same. A step from one station to the next changes
// the picture by about as much whatever the recording's frame rate and speed.
struct Station {
  PlaceId place;
  int first_view = 0;  // Its views, in the graph's order.
  int end_view = 0;
  int previous = kNoStation;  // Along its pass.
  int next = kNoStation;
  // False where the pass jumps, as in a folder of separate photographs.
  bool overlaps_previous = false;
  float chance = 0;            // See Survey.
  std::vector<int> same_spot;  // Other visits to this spot.
  std::vector<int> twins;      // Stations elsewhere that look like it.
};

// How a map's views follow and resemble each other. Immutable.
class RouteGraph {
 public:
  struct Member {
    const View* view;
    const ViewRecord* record;
  };

  // `members` are ordered by pass and index. They are not kept.
  explicit RouteGraph(std::span<const Member> members);

  int size() const { return static_cast<int>(stations_.size()); }
  const Station& operator[](int station) const { return stations_[station]; }
  // High in a map whose places all look much alike. See Survey.
  float mean_chance() const { return mean_chance_; }
  int StationOfView(int view) const { return station_of_view_[view]; }

  // The station `steps` further along the pass, or back if negative; kNoStation past its end.
  int Step(int station, int steps) const;

  // The stations that are one location with `station`, itself first: up to `steps` away along its
  // pass, or along another pass through the same spot.
  std::vector<int> Around(int station, int steps) const;

  std::span<const int> StationsOf(PlaceId place) const;
  // The places that a pass leads to or from.
  std::span<const PlaceId> NeighboursOf(PlaceId place) const;

 private:
  struct PlaceLinks {
    std::vector<int> stations;
    std::vector<PlaceId> neighbours;
  };

  void FormStations(std::span<const Member> members);
  void LinkLookalikes(std::span<const Member> members);
  void DropLoneTwins();
  bool IsSameSpot(const View& view, int station, const View& other_view, int other) const;
  void AddStretch(int station, int steps, std::vector<int>& stations) const;

  std::vector<Station> stations_;
  std::vector<int> station_of_view_;
  std::vector<int> stretch_of_station_;  // Equal for stations that `next` leads between.
  std::map<PlaceId, PlaceLinks> places_;
  float mean_chance_ = 0;
};

}  // namespace wayfix
