#include "client/sim/building.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "client/sim/random.h"
#include "common/status.h"

namespace wayfix::client::sim {
namespace {

constexpr int kMaxPlaces = 10'000;
constexpr int kMinPlacesForTwins = 10;
constexpr float kCorridorWidthM = 2.6;
constexpr float kLongestSideM = kLotSizeM - 0.2F;

constexpr std::array kRoomNames = {"lobby",  "library", "workshop", "kitchen",
                                   "studio", "office",  "gallery",  "store",
                                   "lounge", "lab",     "archive",  "canteen"};

cv::Point LotOf(const Place& place) { return place.centre / kLotSizeM; }

// A closed walk over an even number of lots, shaped like a comb: up and down
// each tooth, and home along the spine. The comb is about square.
std::vector<cv::Point> CombWalk(int lots) {
  const int rows = lots / 2;
  const int teeth =
      std::max(1, std::min(static_cast<int>(std::sqrt(lots) / 2), lots / kMinPlacesForTwins));
  std::vector<cv::Point> walk = {{0, 0}};
  for (int tooth = 0; tooth < teeth; ++tooth) {
    const int height = rows / teeth + (tooth < rows % teeth ? 1 : 0);
    for (int y = 1; y < height; ++y) walk.emplace_back(2 * tooth, y);
    for (int y = height - 1; y > 0; --y) walk.emplace_back(2 * tooth + 1, y);
  }
  for (int x = 2 * teeth - 1; x > 0; --x) walk.emplace_back(x, 0);
  return walk;
}

// Every other place of a straight run is a corridor.
bool SuitsCorridor(const Place& place) {
  const auto& [east, north, west, south] = place.doorways;
  const cv::Point lot = LotOf(place);
  return (north && south && !east && !west && lot.y % 2 != 0) ||
         (east && west && !north && !south && lot.x % 2 != 0);
}

std::string RoomName(size_t index) {
  const char* name = kRoomNames[index % kRoomNames.size()];
  const size_t round = index / kRoomNames.size();
  return round == 0 ? name : fmt::format("{}-{}", name, round + 1);
}

absl::Status Validate(const BuildingOptions& options) {
  if (options.places < 4 || options.places > kMaxPlaces) {
    return InvalidArgument("places is {}; must be from 4 to {}", options.places, kMaxPlaces);
  }
  if (options.unmapped_places < 0 || options.unmapped_places > kMaxPlaces) {
    return InvalidArgument("unmapped_places is {}; must be from 0 to {}", options.unmapped_places,
                           kMaxPlaces);
  }
  if (options.alike_places < 0 || options.alike_places > options.places) {
    return InvalidArgument("alike_places is {}; must be from 0 to {}, the number of places",
                           options.alike_places, options.places);
  }
  if (options.twin_corridors && options.places < kMinPlacesForTwins) {
    return InvalidArgument("places is {}; twin corridors need at least {}", options.places,
                           kMinPlacesForTwins);
  }
  return absl::OkStatus();
}

}  // namespace

cv::Rect2f Place::Lot() const {
  return {centre.x - kLotSizeM / 2, centre.y - kLotSizeM / 2, kLotSizeM, kLotSizeM};
}

cv::Point2f Place::DoorwayCentre(int side) const {
  return centre + cv::Point2f(kSides[side]) * (kLotSizeM / 2);
}

std::optional<int> Place::SideTowards(int place) const {
  for (int side = 0; side < 4; ++side) {
    const std::optional<Doorway>& doorway = doorways[side];
    if (doorway && doorway->to == place) return side;
  }
  return std::nullopt;
}

absl::StatusOr<Building> Building::Create(const BuildingOptions& options) {
  RETURN_IF_ERROR(Validate(options));
  Building building;
  building.AddLoop(options.places);
  building.AddShortCuts(options.seed);
  int previous = 0;
  for (int depth = 1; depth <= options.unmapped_places; ++depth) {
    const int place = building.AddPlace({-depth, 0});
    building.places_[place].is_mapped = false;
    building.Connect(previous, place, /*has_door=*/depth == 1);
    building.wing_.push_back(place);
    previous = place;
  }
  building.NameAndSize(options.seed);
  if (options.floor != 1) building.Refurnish(options.floor, options.alike_places);
  if (options.twin_corridors) building.MakeTwins();
  return building;
}

std::vector<int> Building::WayIntoWing() const {
  const int last = places_[0].doorways[0]->to;  // The loop comes home from the east.
  std::vector<int> way = {last - 1, last, 0};
  way.insert(way.end(), wing_.begin(), wing_.end());
  return way;
}

int Building::AddPlace(cv::Point lot) {
  places_.emplace_back().centre = cv::Point2f(lot) * kLotSizeM;
  return static_cast<int>(places_.size()) - 1;
}

void Building::Connect(int from, int to, bool has_door) {
  const auto side =
      std::ranges::find(kSides, LotOf(places_[to]) - LotOf(places_[from])) - kSides.begin();
  places_[from].doorways[side] = Doorway{to, has_door};
  places_[to].doorways[(side + 2) % 4] = Doorway{from, has_door};
}

void Building::AddLoop(int places) {
  for (const cv::Point lot : CombWalk(places)) tour_.push_back(AddPlace(lot));
  const int length = static_cast<int>(tour_.size());
  for (const int place : tour_) {
    Connect(place, (place + 1) % length, /*has_door=*/false);
  }
  // A loop on a lattice is even, so an odd place out becomes a dead end.
  if (length < places) {
    const int dead_end = AddPlace({0, -1});
    Connect(0, dead_end, /*has_door=*/false);
    tour_.insert(tour_.end(), {0, dead_end});
  }
}

void Building::AddShortCuts(uint64_t seed) {
  std::map<std::pair<int, int>, int> rooms;
  for (const int index : tour_) {
    const cv::Point lot = LotOf(places_[index]);
    if (lot.y % 2 == 0) rooms[{lot.x, lot.y}] = index;
  }
  Random random(seed);
  for (const auto& [lot, index] : rooms) {
    const auto east = rooms.find({lot.first + 1, lot.second});
    // The first column always has them, so that small buildings have junctions.
    if (east != rooms.end() && (lot.first == 0 || random.Chance(0.3))) {
      Connect(index, east->second, /*has_door=*/false);
    }
  }
}

void Building::NameAndSize(uint64_t seed) {
  size_t rooms = 0;
  int corridors = 0;
  int unmapped = 0;
  uint64_t stream = 0;
  for (Place& place : places_) {
    Random random(seed, ++stream);
    place.seed = random.Next();
    place.is_corridor = SuitsCorridor(place);
    if (!place.is_corridor) {
      place.size = {random.Uniform(5.3, kLongestSideM), random.Uniform(5.3, kLongestSideM)};
    } else if (place.doorways[0]) {
      place.size = {kLongestSideM, kCorridorWidthM};
    } else {
      place.size = {kCorridorWidthM, kLongestSideM};
    }
    if (!place.is_mapped) {
      place.name = fmt::format("wing-{}", ++unmapped);
    } else if (place.is_corridor) {
      place.name = fmt::format("corridor-{}", ++corridors);
    } else {
      place.name = RoomName(rooms++);
    }
  }
}

void Building::Refurnish(int floor, int first_place) {
  for (Place& place : std::span(places_).subspan(first_place)) {
    place.seed = Random(place.seed, floor).Next();
  }
}

void Building::MakeTwins() {
  twins_ = {1, 3};
  for (const int twin : twins_) {
    places_[twin].seed = places_[twins_.front()].seed;
    Connect(twin, twin - 1, /*has_door=*/true);
    Connect(twin, twin + 1, /*has_door=*/true);
  }
}

}  // namespace wayfix::client::sim
