#include "server/training/find_places.h"

#include <gmock/gmock.h>

#include "server/training/route_cutting.h"
#include "tests/server/training/view_set.h"

namespace wayfix {
namespace {

using ::testing::ElementsAre;

// One pass without places, in which each step is as like the last as any other.
struct Route {
  explicit Route(std::size_t length) : views(length) {
    for (std::size_t i = 0; i < length; ++i) {
      views[i] = {.id = {i + 1}, .pass = {1}};
      steps.push_back({.view = &views[i], .continuity = 0.5});
    }
  }

  std::vector<int> PlaceSizes() const {
    std::vector<int> sizes;
    for (const FoundPlace& place : CutIntoPlaces(steps)) sizes.push_back(place.views.size());
    return sizes;
  }

  std::vector<View> views;
  std::vector<RouteStep> steps;
};

TEST(RouteCutting, CutsAtTheWeakestLinksThatLeaveEnoughViews) {
  Route route(60);
  route.steps[2].continuity = 0;
  route.steps[22].continuity = 0.1;
  route.steps[45].continuity = 0.2;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(22, 23, 15));
}

TEST(RouteCutting, CutsAFewViewsThatSpanALongWay) {
  Route route(20);
  route.steps[9].continuity = 0.1;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(20));
  for (int i = 0; i < 20; ++i) route.views[i].map_from_camera = Rigid3::FromPlanar(0.6 * i, 0, 0);
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(9, 11));
}

TEST(RouteCutting, ASecondLapJoinsTheFirstButALoneMatchDoesNot) {
  Route route(80);
  route.steps[15].continuity = 0.1;
  route.steps[30].revisits = 3;
  for (int step = 40; step < 80; ++step) route.steps[step].revisits = step - 40;
  route.steps[60].revisits.reset();
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(30, 50));
}

TEST(FindPlaces, JoinsKnownPlacesMakesNewOnesAndDropsWhatAddsNothing) {
  testing::ViewSet set = testing::PannedPlaces(3, 8);
  for (const int photograph : {2, 4, 5, 6}) {
    for (int i = 0; i < 8; ++i) set.Add(testing::PanAcross(photograph, i / 7.0), {}, {2});
  }
  set.Add(testing::PanAcross(6, 1), {}, {2});
  set.Add({.grey = cv::Mat1b(240, 320, 9)}, {}, {2});

  const FoundPlaces found = FindPlaces(set.Input()).value();

  ASSERT_EQ(found.places.size(), 2);
  EXPECT_EQ(found.places[0].existing, PlaceId{2});
  EXPECT_EQ(found.places[0].views.front(), ViewId{25});
  EXPECT_FALSE(found.places[1].existing);
  EXPECT_EQ(found.places[1].views.front(), ViewId{33});
  EXPECT_THAT(found.redundant, ::testing::IsSupersetOf({ViewId{57}, ViewId{58}}));
}

}  // namespace
}  // namespace wayfix
