#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <opencv2/core/types.hpp>

namespace wayfix::client::sim {

// Each place stands in one square of a lattice. The floor is z = 0 and z is up.
inline constexpr float kLotSizeM = 6;
inline constexpr float kCeilingHeightM = 2.8;
inline constexpr float kDoorwayWidthM = 1.6;
inline constexpr float kDoorwayHeightM = 2.2;

// East, north, west and south: the order of a place's sides.
inline const std::array<cv::Point, 4> kSides = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

struct BuildingOptions {
  uint64_t seed = 1;
  // Mapped rooms and corridors, from 4 to 10,000.
  int places = 10;
  // Makes two corridors identical, with doors that open only for a robot that
  // is about to pass. Needs at least 10 places.
  bool twin_corridors = false;
  // The length of a wing behind a door of the first place. It is in neither the
  // tour nor the floor plan.
  int unmapped_places = 0;
  // The floors of one seed share a plan, and each has its own contents. All lie at z = 0.
  int floor = 1;
  // This many places, from the start of the tour, look the same on every floor.
  int alike_places = 0;
};

struct Doorway {
  // The index of the place beyond.
  int to = 0;
  bool has_door = false;
};

// A rectangular room or corridor, with a doorway in the middle of some sides.
struct Place {
  std::string name;
  cv::Point2f centre;
  cv::Size2f size;
  bool is_corridor = false;
  bool is_mapped = true;
  // Decides everything that it contains.
  uint64_t seed = 0;
  std::array<std::optional<Doorway>, 4> doorways;

  // Its whole square of the lattice, walls and doorways included.
  cv::Rect2f Lot() const;
  cv::Point2f DoorwayCentre(int side) const;
  // The side whose doorway leads to the place with that index.
  std::optional<int> SideTowards(int place) const;
};

// One floor of a building: a loop of rooms and corridors, with short cuts that
// make junctions. Places are named by their index in places(). Immutable, so
// threads may share one instance.
class Building {
 public:
  static absl::StatusOr<Building> Create(const BuildingOptions& options);

  // The mapped places in the order of the tour, then the unmapped wing.
  const std::vector<Place>& places() const { return places_; }
  // One lap through every mapped place, which ends beside where it began.
  const std::vector<int>& tour() const { return tour_; }
  // The unmapped places, from the door of place 0 inwards.
  const std::vector<int>& wing() const { return wing_; }
  // The last places of the loop as the tour drives them, then place 0 and the wing.
  std::vector<int> WayIntoWing() const;
  // The twin corridors, which the tour drives in the same direction, or none.
  const std::vector<int>& twins() const { return twins_; }

 private:
  Building() = default;

  int AddPlace(cv::Point lot);
  void Connect(int from, int to, bool has_door);
  void AddLoop(int places);
  void AddShortCuts(uint64_t seed);
  void NameAndSize(uint64_t seed);
  void Refurnish(int floor, int first_place);
  void MakeTwins();

  std::vector<Place> places_;
  std::vector<int> tour_;
  std::vector<int> wing_;
  std::vector<int> twins_;
};

}  // namespace wayfix::client::sim
