#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/map/view.h"
#include "server/place/views/view_record.h"

namespace wayfix {

inline constexpr int kNoStation = -1;

// A run of a pass's views that look nearly the same. A step from one station to the next changes
// the picture by about as much whatever the recording's frame rate and speed.
struct Station {
  PlaceId place;
  ViewId view;         // Its first view.
  int first_view = 0;  // Its views, in the graph's order.
  int end_view = 0;
  // Its neighbours along its pass. Photographs that were given in no order have neither.
  int previous = kNoStation;
  int next = kNoStation;
  bool overlaps_previous = false;  // False where the pass jumps.
  // How far along its pass it lies, and how far apart the stations are there. With poses these are
  // metres, a turn of one radian counting as one; without, each step counts as one.
  double along = 0;
  double spacing = 1;
  bool in_metres = false;

  // Alignment scores against its first view, measured at training.
  float chance = 0;     // The usual score of similar views elsewhere.
  float neighbour = 0;  // The score of the view before it in its pass; 0 if there is none.
  float lookalike = 0;  // The best score of a view elsewhere.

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

  // Stations this many steps apart are one location: their views show the same things.
  static constexpr int kLocationSteps = 5;

  // `members` are ordered by pass and index. They are not kept.
  explicit RouteGraph(std::span<const Member> members);

  int size() const { return static_cast<int>(stations_.size()); }
  const Station& operator[](int station) const { return stations_[station]; }

  // The mean of how far a station's lookalike scores above chance. High where a site repeats
  // itself.
  float aliasing() const { return aliasing_; }

  int StationOfView(int view) const { return station_of_view_[view]; }
  // kNoStation for a view that this graph does not have.
  int StationOf(ViewId id) const;

  // The station `steps` further along the pass, or back if negative; kNoStation past its end.
  int Step(int station, int steps) const;

  // The stations up to `steps` away, in order, along its pass or another through the same spot.
  std::vector<int> Around(int station, int steps) const;

  // Whether the survey leaves open that two stations are one spot: they lie in one place, and no
  // pass leads from one to the other.
  bool MayCoincide(int station, int other) const;

  std::span<const int> StationsOf(PlaceId place) const;
  // The places that a pass leads to or from.
  std::span<const PlaceId> NeighboursOf(PlaceId place) const;

 private:
  struct PlaceLinks {
    std::vector<int> stations;
    std::vector<PlaceId> neighbours;
  };

  struct Lookalike {
    int station = kNoStation;
    int other = kNoStation;
    float score = 0;
    bool apart = false;    // Their poses are far apart.
    bool revisit = false;  // Their poses show that one pass came back here.
    bool close = false;    // They are as alike as two views in a row.
  };

  void FormStations(std::span<const Member> members);
  void ChainStations(std::span<const Member> members, int begin, int end);
  std::vector<Lookalike> ListLookalikes(std::span<const Member> members) const;
  void LinkLookalikes(std::span<const Lookalike> lookalikes);
  void DropLoneTwins();
  void LinkPlaces();

  // Whether the pass leads from `from` to `to`, its neighbour, without a jump to another place.
  bool Leads(int from, int to) const;

  std::vector<Station> stations_;
  std::vector<int> station_of_view_;
  std::unordered_map<ViewId, int> view_of_id_;
  std::vector<int> stretch_of_station_;  // Equal for stations that `next` leads between.
  std::map<PlaceId, PlaceLinks> places_;
  float aliasing_ = 0;
};

}  // namespace wayfix
