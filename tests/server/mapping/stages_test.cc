#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "server/geometry/triangulation.h"
#include "server/mapping/steps.h"
#include "tests/server/mapping/aisle.h"

namespace wayfix {
namespace {

using testing::Aisle;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Ray RayFrom(double x_m, double slope) {
  return {.map_from_camera = {.translation = {x_m, 0, 0}}, .slope = {slope, 0}, .sigma = 0.001};
}

TEST(Triangulate, FindsThePointAndTheDoubtInItsInverseRange) {
  const std::vector rays = {RayFrom(-1, 0.25), RayFrom(0, 0)};

  const InverseRangePoint point = Triangulate(rays, 2);

  EXPECT_NEAR(point.inverse_range, 0.25, 1e-6);
  // The difference of two slopes, over a baseline of 1 m.
  EXPECT_NEAR(point.inverse_range_sigma, 0.001 * std::numbers::sqrt2, 1e-5);
}

TEST(Triangulate, IgnoresAWrongRay) {
  const std::vector rays = {RayFrom(-1, 0.25), RayFrom(-0.5, 0.2), RayFrom(0, 0),
                            RayFrom(1, -0.25)};

  const InverseRangePoint point = Triangulate(rays, 2);

  EXPECT_NEAR(point.inverse_range, 0.25, 1e-4);
  EXPECT_NEAR(ReprojectionSigmas(point, rays[1]), 75, 0.1);
}

TEST(Triangulate, WithoutABaselineKnowsTheRangeOnlyFromADepth) {
  std::vector rays = {RayFrom(0, 0), RayFrom(0, 0)};
  EXPECT_GT(Triangulate(rays, 2).inverse_range_sigma, 1);

  rays[0].inverse_depth = 0.5;
  rays[0].inverse_depth_sigma = 0.01;

  EXPECT_NEAR(Triangulate(rays, 2).inverse_range, 0.5, 1e-6);
  EXPECT_NEAR(Triangulate(rays, 2).inverse_range_sigma, 0.01, 1e-5);
}

TEST(PairFinder, DoublesItsStrideAlongAPassAndReachesPastAStop) {
  Aisle aisle;
  aisle.Drive({1}, 0, 20, /*jitter=*/0);
  for (int i = 0; i < 30; ++i) aisle.Add({1}, Aisle::CameraAt(4), Aisle::CameraAt(4));
  aisle.Drive({1}, 4.2, 5, /*jitter=*/0);

  const PairFinder finder(aisle.Input().views, {});

  EXPECT_THAT(finder.AlongPass(0, 1), ElementsAre(1, 2, 4, 8));
  EXPECT_THAT(finder.AlongPass(3, -1), ElementsAre(2, 1));
  // View 51 is the first that is 30 cm on.
  EXPECT_THAT(finder.AlongPass(20, 1), ElementsAre(21, 22, 51));
}

TEST(PairFinder, TakesTheNearestViewOfEachOtherVisitThatFacesTheSameWay) {
  Aisle aisle;
  aisle.Drive({1}, 0, 5, /*jitter=*/0);
  aisle.Drive({2}, 0.05, 5, /*jitter=*/0);
  aisle.Drive({3}, 0.08, 5, /*jitter=*/0);
  aisle.Add({4}, Aisle::CameraAt(0.4, 0, 3), Aisle::CameraAt(0.4, 0, 3));

  const PairFinder finder(aisle.Input().views, {});

  EXPECT_THAT(finder.OtherVisits(2, [](int /*view*/) { return true; }), ElementsAre(7, 12));
}

TEST(MatchViews, DropsAMatchThatMovesUnlikeItsNeighbours) {
  Aisle aisle;
  aisle.Drive({1}, 0, 1, /*jitter=*/0);
  const ViewFeatures& first = aisle.features({1});
  ViewFeatures second = first;
  second.keypoints[0].position.y += 120;

  const std::vector<KeypointMatch> matches = MatchViews(first, second, {400, 300}, {});

  EXPECT_EQ(matches.size(), first.keypoints.size() - 1);
  EXPECT_EQ(std::ranges::count(matches, KeypointMatch{0, 0}), 0);
}

TEST(KeepPlausible, AllowsRoughPosesButNotTheSamePictureFromAnotherHeading) {
  Aisle aisle;
  const ViewId first = aisle.Add({1}, Aisle::CameraAt(0), Aisle::CameraAt(0));
  const auto kept = [&](const Rigid3& given) {
    const ViewId second = aisle.Add({1}, Aisle::CameraAt(0.2), given);
    auto matches = MatchViews(aisle.features(first), aisle.features(second), {400, 300}, {});
    KeepPlausible(aisle.view(first), aisle.features(first), aisle.view(second),
                  aisle.features(second), {}, matches);
    return matches;
  };

  EXPECT_GT(kept(Aisle::CameraAt(0.1, 0.2, 0.04)).size(), 200);
  EXPECT_THAT(kept(Aisle::CameraAt(0, 0, 0.6)), IsEmpty());
}

TEST(JoinTracks, ChainsMatchesAndRefusesASecondKeypointOfOneView) {
  const std::vector<MatchedPair> pairs = {{0, 1, {{5, 6}}}, {1, 2, {{6, 7}}}, {0, 2, {{4, 7}}}};

  const std::vector<PointTrack> tracks = JoinTracks(3, pairs);

  ASSERT_EQ(tracks.size(), 1);
  std::vector<int> keypoints;
  for (const Observation& observation : tracks[0]) keypoints.push_back(observation.keypoint);
  EXPECT_THAT(keypoints, ElementsAre(5, 6, 7));
}

TEST(SplitByArea, KeepsThePassesThroughOneAreaTogether) {
  Aisle aisle;
  aisle.Drive({1}, 0, 4, /*jitter=*/0);
  aisle.Drive({2}, 0.1, 4, /*jitter=*/0);

  EXPECT_THAT(SplitByArea(aisle.Input().views, {0, 1, 2, 3, 4, 5, 6, 7}, 4),
              ElementsAre(ElementsAre(0, 1, 4, 5), ElementsAre(2, 3, 6, 7)));
}

}  // namespace
}  // namespace wayfix
