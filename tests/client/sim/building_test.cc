#include "client/sim/building.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include "client/sim/floor_plan.h"
#include "client/sim/route.h"
#include "tests/support/expect.h"

namespace wayfix::client::sim {
namespace {

using ::testing::ElementsAre;
using wayfix::testing::FailsWith;

std::vector<int> PlacesDriven(const std::vector<Waypoint>& route) {
  std::vector<int> places;
  for (const Waypoint& waypoint : route) {
    if (places.empty() || places.back() != waypoint.place) places.push_back(waypoint.place);
  }
  return places;
}

uint8_t CellAt(const FloorPlan& plan, cv::Point2f position) {
  const cv::Point2f cell = (position - plan.origin) / FloorPlan::kResolutionM;
  return plan.image(plan.image.rows - 1 - cvFloor(cell.y), cvFloor(cell.x));
}

class AnySize : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Building, AnySize, ::testing::Values(4, 5, 9, 10, 23, 50, 1000));

TEST_P(AnySize, TourVisitsEveryPlaceAndEachHasItsOwnNameLotAndContents) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({.places = GetParam()}));

  std::set<std::string> names;
  std::set<std::pair<float, float>> lots;
  std::set<uint64_t> seeds;
  for (const int index : building.tour()) {
    const Place& place = building.places()[index];
    names.insert(place.name);
    lots.emplace(place.centre.x, place.centre.y);
    seeds.insert(place.seed);
  }
  EXPECT_EQ(std::ssize(building.places()), GetParam());
  EXPECT_EQ(std::ssize(names), GetParam());
  EXPECT_EQ(std::ssize(lots), GetParam());
  EXPECT_EQ(std::ssize(seeds), GetParam());
}

TEST_P(AnySize, WidestRouteFollowsTheTourSmoothlyOverFreeCells) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({.places = GetParam()}));
  const FloorPlan plan = DrawFloorPlan(building);

  ASSERT_OK_AND_ASSIGN(const auto route, PlanRoute(building, {.speed_mps = 0.4, .wander_m = 0.5}));

  EXPECT_EQ(PlacesDriven(route), building.tour());
  for (size_t i = 1; i < route.size(); ++i) {
    ASSERT_EQ(CellAt(plan, route[i].position), FloorPlan::kFree) << i;
    ASSERT_LE(cv::norm(route[i].position - route[i - 1].position), 0.2 * 1.2 + 1e-3) << i;
    const double turn = route[i].heading - route[i - 1].heading;
    ASSERT_LT(std::abs(std::remainder(turn, 2 * std::numbers::pi)), 0.9) << i;
  }
}

TEST(Building, DefaultHasCorridorsAndAJunction) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({}));

  EXPECT_EQ(std::ranges::count_if(building.places(), &Place::is_corridor), 4);
  const Place& junction = building.places()[2];
  EXPECT_TRUE(junction.SideTowards(1) && junction.SideTowards(3) && junction.SideTowards(7));
}

TEST(Building, WingIsReachableButOnNeitherTourNorFloorPlan) {
  ASSERT_OK_AND_ASSIGN(const Building plain, Building::Create({}));
  ASSERT_OK_AND_ASSIGN(const Building winged, Building::Create({.unmapped_places = 2}));

  ASSERT_OK_AND_ASSIGN(const auto route, PlanRoute(winged, {.places = winged.WayIntoWing()}));

  EXPECT_THAT(PlacesDriven(route), ElementsAre(8, 9, 0, 10, 11));
  EXPECT_EQ(winged.tour(), plain.tour());
  EXPECT_EQ(cv::norm(DrawFloorPlan(winged).image, DrawFloorPlan(plain).image), 0);
}

TEST(Building, RefusesWhatItCannotBuild) {
  EXPECT_TRUE(FailsWith(Building::Create({.places = 3}), "places is 3"));
  EXPECT_TRUE(FailsWith(Building::Create({.places = 10'001}), "to 10000"));
  EXPECT_TRUE(FailsWith(Building::Create({.places = 8, .twin_corridors = true}), "at least 10"));
}

TEST(Route, ReversedDrivesThePlacesBackwards) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({.places = 4}));

  ASSERT_OK_AND_ASSIGN(const auto route, PlanRoute(building, {.reverse = true}));

  EXPECT_THAT(PlacesDriven(route), ElementsAre(3, 2, 1, 0));
}

TEST(Route, LapEndsWhereTheNextBegins) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({}));

  ASSERT_OK_AND_ASSIGN(const auto route, PlanRoute(building, {.wander_m = 0}));

  EXPECT_LT(cv::norm(route.back().position - route.front().position), 0.8);
}

TEST(Route, RefusesWallsAndStandingStill) {
  ASSERT_OK_AND_ASSIGN(const Building building, Building::Create({}));

  EXPECT_TRUE(FailsWith(PlanRoute(building, {.places = {0, 2}}), "no doorway joins"));
  EXPECT_TRUE(FailsWith(PlanRoute(building, {.places = {0, 99}}), "no place 99"));
  EXPECT_TRUE(FailsWith(PlanRoute(building, {.speed_mps = 0}), "speed_mps is 0"));
}

}  // namespace
}  // namespace wayfix::client::sim
