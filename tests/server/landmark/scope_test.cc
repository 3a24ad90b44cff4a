#include "server/landmark/scope.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/landmark/affine.h"
#include "tests/server/landmark/gallery.h"

namespace wayfix::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// Places 1 to 20 in a row along x, each 4 m long.
Topology Corridor() {
  Topology topology;
  for (std::uint64_t id = 1; id <= 20; ++id) {
    const double x = 4.0 * (id - 1);
    Place& place = topology.places[{id}];
    place = {{id}, std::to_string(id), {{x, -2}, {x + 4, -2}, {x + 4, 2}, {x, 2}}};
    if (id > 1) place.neighbours.push_back({id - 1});
    if (id < 20) place.neighbours.push_back({id + 1});
  }
  return topology;
}

Rigid3 FacingAlongX(double x_m) { return {{0, 0, 1, -1, 0, 0, 0, -1, 0}, {x_m, 0, 1}}; }

std::vector<std::uint64_t> Searched(const Step& step) {
  std::vector<std::uint64_t> places;
  places.reserve(step.matches.scope.shards.size());
  for (const auto& shard : step.matches.scope.shards) places.push_back(shard->place.value);
  return places;
}

class ScopeTest : public ::testing::Test {
 public:
  Step See(const Situation& situation, const LandmarkOptions& options = {}) {
    return LandmarkStream(map, options).See(Gallery().View(), situation);
  }

  LandmarkMap map{Corridor()};
};

TEST_F(ScopeTest, ThePlaceAnswerChoosesItsShardItsNeighboursAndTheUnplacedOne) {
  const Step step = See(Situation::LocalizedIn({5}));

  EXPECT_THAT(Searched(step), ElementsAre(5, 4, 6, 0));
  EXPECT_EQ(step.matches.shards_searched, 4);
  ASSERT_THAT(step.outcome.reports, SizeIs(::testing::Ge(4)));
  EXPECT_THAT(step.outcome.reports, Each(Field(&LandmarkReport::place, PlaceId{5})));
  EXPECT_EQ(See(Situation::LocalizedIn({6})).matches.landmarks_searched,
            step.outcome.reports.size());
  EXPECT_EQ(See(Situation::LocalizedIn({9})).matches.landmarks_searched, 0);
}

TEST_F(ScopeTest, APoseBeliefAndTheLandmarksDistanceChooseTheShardAndThePosition) {
  const Step step = See(Situation::At(FacingAlongX(7), map));

  EXPECT_THAT(Searched(step), ElementsAre(2, 3, 0));
  ASSERT_THAT(step.outcome.reports, SizeIs(::testing::Ge(4)));
  for (const LandmarkReport& report : step.outcome.reports) {
    const cv::Point2f pixel = CenterOf(SquareOnto(report.box));
    const cv::Vec3d expected(9, (200 - pixel.x) / 200, 1 + (150 - pixel.y) / 200);
    EXPECT_EQ(report.place, PlaceId{3});
    EXPECT_LT(cv::norm(report.position.value() - expected), 0.01);
  }
}

TEST_F(ScopeTest, RecognisedLandmarksGiveThePoseTheirPointsInTheMap) {
  See(Situation::At(FacingAlongX(7), map));
  const Step step = LandmarkStream(map, {}, /*learning=*/false)
                        .See(Gallery{.has_range = false}.View(0, 1), Situation::LocalizedIn({2}));

  ASSERT_GT(step.matches.points.size(), 100);
  for (const PointMatch& match : step.matches.points) {
    const cv::Point2f pixel = Gallery::kPinhole.Project(FacingAlongX(7).Inverse() * match.point);
    EXPECT_LT(cv::norm(pixel - match.pixel), 5);
  }
}

TEST_F(ScopeTest, RealigningMovesThePositionAndThePoints) {
  See(Situation::At(FacingAlongX(7), map));
  const Landmark before = map.shards.All().at(0);
  const Landmark after = Realigned(before, Rigid3::FromPlanar(10, 0, 0));

  EXPECT_EQ(after.position.value(), before.position.value() + cv::Vec3d(10, 0, 0));
  const Rigid3 camera = after.map_from_looks * *after.looks->appearances[0].looks_from_camera;
  EXPECT_NEAR(camera.translation[0], 17, 1e-9);
}

TEST_F(ScopeTest, AWrongPoseBeliefHidesNothingAndAddsNothing) {
  See(Situation::LocalizedIn({5}));
  Situation situation = Situation::LocalizedIn({5});
  situation.pose_belief = Situation::At(FacingAlongX(61), map).pose_belief;
  Gallery gallery;
  gallery.exhibits.push_back({"chicky_512.png", {160, 110}});
  const Step step = LandmarkStream(map).See(gallery.View(), situation);

  EXPECT_THAT(step.outcome.reports, SizeIs(map.shards.All().size()));
  EXPECT_THAT(step.outcome.reports, Each(Field(&LandmarkReport::position, std::nullopt)));
  EXPECT_THAT(step.outcome.changes.additions, IsEmpty());
  EXPECT_EQ(step.outcome.not_adding, "the camera contradicts the pose belief");
}

TEST_F(ScopeTest, NothingIsAddedWhileThePlaceIsUncertain) {
  Situation torn{.pose_belief = PoseBeliefFromPlaces({{{3}, 0.5}, {{12}, 0.5}}).value()};
  for (const Situation& situation : {Situation{.place = {FrameStatus::kAmbiguous}}, torn}) {
    const Step step = See(situation);
    EXPECT_TRUE(step.outcome.changes.empty());
    EXPECT_EQ(step.outcome.not_adding, "the place is uncertain");
  }
}

TEST_F(ScopeTest, WithNoClueFramesGoRoundTheShards) {
  LandmarkStream stream(map);
  EXPECT_THAT(Searched(stream.See(Gallery().View())), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 0));
  EXPECT_EQ(Searched(stream.See(Gallery().View())).front(), 9);
  EXPECT_EQ(See({}, {.matching = {.all_shards = true}}).matches.shards_searched, 21);
}

TEST_F(ScopeTest, ALandmarkIsEvidenceOnlyOnALaterPassAndForWhereItWasSeenFrom) {
  const Situation situation = Situation::At(FacingAlongX(7), map);
  EXPECT_THAT(Gallery().Pass(map, situation).back().matches.evidence, IsEmpty());

  const std::vector<LandmarkEvidence> evidence = See(situation).matches.evidence;
  EXPECT_THAT(evidence, SizeIs(6));
  EXPECT_THAT(evidence, Each(Field(&LandmarkEvidence::place, PlaceId{2})));
}

TEST_F(ScopeTest, UnplacedLandmarksMoveWithTheirIdsButNeverEvict) {
  LandmarkMap before_places;
  Gallery().Pass(before_places);
  map.shards = before_places.shards;
  map.shard_capacity = 4;

  const Step step = See(Situation::LocalizedIn({5}));

  EXPECT_THAT(step.outcome.forgotten, IsEmpty());
  EXPECT_THAT(map.shards.ReadShard({5}).value()->landmarks, SizeIs(4));
  EXPECT_THAT(map.shards.ReadShard(kUnplaced).value()->landmarks, SizeIs(2));
  for (const Landmark& landmark : before_places.shards.All())
    EXPECT_TRUE(map.shards.Find(landmark.id));
}

TEST_F(ScopeTest, LookAlikesInTwoPlacesAreNotMergedAndBothAreEvidence) {
  Gallery().Pass(map, Situation::LocalizedIn({5}));
  Gallery().Pass(map, Situation::LocalizedIn({12}));
  Situation situation = Situation::LocalizedIn({12});
  situation.place.candidates.push_back({.place = {5}, .probability = 0.1});

  const Step step = See(situation);

  EXPECT_THAT(step.outcome.forgotten, IsEmpty());
  EXPECT_THAT(step.matches.evidence, SizeIs(12));
  EXPECT_THAT(step.outcome.reports, SizeIs(6));
  EXPECT_THAT(step.outcome.reports, Each(Field(&LandmarkReport::place, PlaceId{12})));
}

}  // namespace
}  // namespace wayfix::testing
