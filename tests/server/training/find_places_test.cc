#include "server/training/find_places.h"

#include <gmock/gmock.h>

#include "server/training/junctions.h"
#include "server/training/pose_revisits.h"
#include "server/training/route_cutting.h"
#include "server/training/sequence_matching.h"
#include "tests/server/training/view_set.h"

namespace wayfix {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;

// One pass without places, through rooms whose walls are all of one colour.
struct Route {
  explicit Route(std::size_t length) : views(length) {
    for (std::size_t i = 0; i < length; ++i) {
      views[i] = {.id = {i + 1}, .pass = {1}, .index = static_cast<int>(i)};
      steps.push_back({.view = &views[i]});
    }
    PaintFrom(0, {200, 200, 200});
  }

  void PaintFrom(std::size_t first, const cv::Vec3b& bgr) {
    const ColourSignature colours(Frame{.color = cv::Mat3b(48, 64, bgr)});
    for (std::size_t i = first; i < steps.size(); ++i) steps[i].colours = colours;
  }

  void Put(int step, double x_m, double y_m) {
    views[step].map_from_camera = Rigid3::FromPlanar(x_m, y_m, 0);
  }

  std::vector<int> PlaceSizes() const {
    std::vector<int> sizes;
    for (const FoundPlace& place : CutIntoPlaces(steps)) sizes.push_back(place.views.size());
    return sizes;
  }

  std::vector<View> views;
  std::vector<RouteStep> steps;
};

TEST(RouteCutting, CutsWhereTheColoursChangeOnceTheCameraGetsThere) {
  Route route(60);
  route.PaintFrom(20, {30, 30, 200});
  route.PaintFrom(40, {30, 200, 30});
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(20, 20, 20));
  for (RouteStep& step : route.steps) step.facing = 1;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(24, 20, 16));
  for (RouteStep& step : route.steps) step.facing = -1;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(16, 20, 24));
}

TEST(RouteCutting, CutsAtADoorwayBetweenLikeRoomsIfBothKeepEnoughViews) {
  Route route(25);
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(25));
  route.steps[2].junction = Junction::kDoorway;
  route.steps[9].junction = Junction::kDoorway;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(9, 16));
}

TEST(RouteCutting, CutsAFewViewsThatSpanALongWayAtTheTurn) {
  Route route(20);
  for (int i = 0; i < 20; ++i) route.Put(i, 0.6 * i, 0);
  route.steps[9].junction = Junction::kTurn;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(9, 11));
}

TEST(RouteCutting, NoPlaceSpansAPauseInTheRecording) {
  Route route(16);
  for (int i = 0; i < 16; ++i) route.Put(i, 0.3 * i, i < 4 ? 0 : 20);
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(4, 12));
}

TEST(RouteCutting, ASecondLapJoinsTheFirstAcrossAGapAndAStrayMatch) {
  Route route(80);
  route.PaintFrom(15, {30, 30, 200});
  for (int step = 40; step < 80; ++step) route.steps[step].revisits = step - 40;
  route.steps[60].revisits.reset();
  route.steps[70].revisits = 3;
  EXPECT_THAT(route.PlaceSizes(), ElementsAre(30, 50));
}

TEST(PoseRevisits, TheWayBackInTheNextLaneIsKnownGroundAndTheNextAisleIsNot) {
  for (const double aside_m : {0.2, 1.3, 1.9}) {
    Route route(60);
    for (int i = 0; i < 60; ++i) route.Put(i, 0.3 * (i % 30), i < 30 ? 0 : aside_m);
    for (int i = 30; i < 60; ++i) route.views[i].pass = {2};
    FindRevisitsByPose(route.steps);
    EXPECT_EQ(route.steps[20].revisits, std::nullopt);
    EXPECT_EQ(route.steps[50].revisits, aside_m < 1.5 ? std::optional(20) : std::nullopt);
  }
}

TEST(MatchSequence, BridgesAGapButTakesNoLoneMatch) {
  std::vector<StepEvidence> evidence(60);
  for (int view = 0; view < 30; ++view) {
    if (view < 10 || view >= 20) evidence[view][100 + view] = 1;
  }
  evidence[45][7] = 9;
  const auto path = MatchSequence(evidence, -0.2F, [](int, int, int to) { return to >= 0; });
  EXPECT_THAT(path[15], Optional(115));
  EXPECT_THAT(path[29], Optional(129));
  EXPECT_EQ(path[45], std::nullopt);
}

std::vector<int> Where(Junction wanted, std::span<const PathPoint> path) {
  const std::vector<Junction> junctions = FindJunctions(path);
  std::vector<int> found;
  for (int i = 0; i < std::ssize(junctions); ++i) {
    if (junctions[i] == wanted) found.push_back(i);
  }
  return found;
}

TEST(Thresholds, AGapInAWallIsADoorwayAndAPillarIsNot) {
  Grid grid{.width = 120, .height = 60, .resolution_m = 0.1};
  cv::Mat_<std::int8_t> cells(60, 120, std::int8_t{0});
  cells(cv::Rect(40, 0, 1, 25)) = 100;
  cells(cv::Rect(40, 35, 1, 25)) = 100;
  cells(cv::Rect(80, 35, 4, 4)) = 100;
  grid.occupancy.assign(cells.begin(), cells.end());
  std::vector<PathPoint> path(48);
  for (int i = 0; i < 48; ++i) path[i] = {{0.25 * i, 3}, ScanGrid(grid, {0.25 * i, 3, 1})};
  EXPECT_THAT(Where(Junction::kDoorway, path), ElementsAre(16));
}

TEST(Thresholds, ACornerIsATurnUnlessItLiesInTheOpen) {
  std::vector<PathPoint> path(41);
  for (int i = 0; i < 41; ++i)
    path[i].position = {0.25 * std::min(i, 20), 0.25 * std::max(i - 20, 0)};
  EXPECT_THAT(Where(Junction::kTurn, path), ElementsAre(20));
  for (PathPoint& point : path) point.obstacles.emplace();
  EXPECT_THAT(Where(Junction::kTurn, path), ElementsAre());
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
