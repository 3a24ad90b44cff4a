#include "server/landmark/upkeep/placing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/affine.h"
#include "tests/server/landmark/gallery.h"

namespace wayfix::testing {
namespace {

using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// The gallery's camera. Its wall is then the plane x = 9.
const Rigid3 kCamera{{0, 0, 1, -1, 0, 0, 0, -1, 0}, {7, 0, 1}};

Rigid3 Shifted(const cv::Vec3d& offset_m) { return Rigid3{.translation = offset_m} * kCamera; }

cv::Vec3d OnWall(const Rigid3& map_from_camera, cv::Point2f pixel) {
  return map_from_camera * Gallery::kPinhole.Lift(pixel, Gallery::kWallM);
}

// A pose that a structure verified, which has a point for every third feature.
Situation VerifiedAt(const Rigid3& map_from_camera, const Frame& frame) {
  Situation situation{.verified_map_from_camera = map_from_camera};
  const Features features = ExtractSparseSift(frame.grey);
  for (std::size_t i = 0; i < features.size(); i += 3) {
    const cv::Point2f pixel = features.keypoints[i].position;
    situation.verified_points.push_back({pixel, OnWall(map_from_camera, pixel)});
  }
  return situation;
}

// Its position, and the points of all its appearances, which were taken without sliding.
void ExpectOnWall(const Landmark& landmark, const Rigid3& map_from_camera) {
  constexpr double kToleranceM = 0.02;
  const Affine& square = landmark.looks->appearances.front().image_from_landmark;
  ASSERT_TRUE(landmark.position);
  EXPECT_LT(cv::norm(*landmark.position - OnWall(map_from_camera, CenterOf(square))), kToleranceM);
  int points = 0;
  double worst_m = 0;
  for (const Appearance& appearance : landmark.looks->appearances) {
    for (int i = 0; i < std::ssize(appearance.features); ++i) {
      const std::optional<cv::Vec3d> point = MapPointOf(landmark, appearance, i);
      if (!point) continue;
      const cv::Point2f pixel = appearance.features.keypoints[i].position;
      worst_m = std::max(worst_m, cv::norm(*point - OnWall(map_from_camera, pixel)));
      ++points;
    }
  }
  EXPECT_GE(points, 3);
  EXPECT_LT(worst_m, kToleranceM);
}

void ExpectAllOnWall(const LandmarkMap& map, const Rigid3& map_from_camera) {
  ASSERT_THAT(map.shards.All(), SizeIs(Ge(4)));
  for (const Landmark& landmark : map.shards.All()) ExpectOnWall(landmark, map_from_camera);
}

class PlacingTest : public ::testing::Test {
 public:
  Step See(const Situation& situation) {
    return LandmarkStream(map).See(gallery.View(), situation);
  }

  // Puts back a landmark that has been changed by hand.
  void Store(const Landmark& landmark) {
    ASSERT_TRUE(map.shards.Commit({.updates = {{*map.shards.Find(landmark.id), landmark}}}));
  }

  Gallery gallery;
  // Nearest is a view with a body's axes, and then one that looks the other way.
  std::vector<View> views = {
      {.id = {1}, .map_from_camera = Rigid3{.translation = kCamera.translation}},
      {.id = {2}, .map_from_camera = Rigid3::FromPlanar(14.2, 0, 3.14) * kCamera},
      {.id = {3}, .map_from_camera = Shifted({-0.5, 0, 0})}};
  LandmarkMap map{{}, views};
};

TEST_F(PlacingTest, AVerifiedPosePlacesLandmarksWithoutRange) {
  gallery.has_range = false;
  See(VerifiedAt(kCamera, gallery.View()));

  ExpectAllOnWall(map, kCamera);
  for (const Landmark& landmark : map.shards.All()) {
    EXPECT_EQ(landmark.view, ViewId{3});
    EXPECT_FALSE(landmark.surveyor);
  }
}

TEST_F(PlacingTest, ALandmarkLearnedWithoutAPoseIsPlacedAtALaterSighting) {
  gallery.has_range = false;
  See({});
  EXPECT_FALSE(map.shards.All().at(0).position);

  See(VerifiedAt(kCamera, gallery.View()));
  ExpectAllOnWall(map, kCamera);
}

TEST_F(PlacingTest, NoLandmarkHangsFromAViewWithOtherAxes) {
  map = LandmarkMap({}, std::span(views).first(1));
  See(Situation::At(kCamera, map));

  ExpectAllOnWall(map, kCamera);
  EXPECT_FALSE(map.shards.All().at(0).view);
}

TEST_F(PlacingTest, ARobotThreeMetresOffMovesNothingAndAddsNothing) {
  See(Situation::At(kCamera, map));
  gallery.exhibits.push_back({"chicky_512.png", {160, 110}});
  for (const bool has_range : {true, false}) {
    gallery.has_range = has_range;
    for (const cv::Vec3d& error_m : {cv::Vec3d(0, 3, 0), cv::Vec3d(-3, 0, 0)}) {
      const Step step = See(Situation::At(Shifted(error_m), map));
      EXPECT_THAT(step.outcome.changes.additions, IsEmpty());
      EXPECT_EQ(step.outcome.not_adding, "the camera contradicts the pose belief");
    }
  }
  ExpectAllOnWall(map, kCamera);
}

TEST_F(PlacingTest, ARobotThatIsSlightlyOffMovesNothingEither) {
  See(Situation::At(kCamera, map));
  // Without points, each landmark wants a new appearance from the next robot.
  for (const Landmark& stored : map.shards.All()) {
    Landmark landmark = stored;
    landmark.looks = WithoutPosition(stored).looks;
    Store(landmark);
  }
  for (int pass = 0; pass < 3; ++pass) {
    EXPECT_EQ(See(Situation::At(Shifted({0, 0.3, 0}), map)).outcome.not_adding, "");
  }
  ExpectAllOnWall(map, kCamera);
}

TEST_F(PlacingTest, TheViewsOverruleARobotThatIsSlightlyOff) {
  Situation both = VerifiedAt(kCamera, gallery.View());
  both.pose_belief = Situation::At(Shifted({0, 0.3, 0}), map).pose_belief;
  See({.pose_belief = both.pose_belief});
  ExpectAllOnWall(map, Shifted({0, 0.3, 0}));
  EXPECT_EQ(map.shards.All().at(0).surveyor.value().robot, "rig");

  See(both);
  ExpectAllOnWall(map, kCamera);
  EXPECT_FALSE(map.shards.All().at(0).surveyor);
}

TEST_F(PlacingTest, WhatIsPlacedFromOneRobotsLandmarksRestsOnThatRobot) {
  const Exhibit later = gallery.exhibits.back();
  gallery.exhibits.pop_back();
  Situation first = Situation::At(kCamera, map);
  first.robot = "cart";
  See(first);
  gallery.exhibits.push_back(later);
  const Step looked = LandmarkStream(map, {}, /*learning=*/false).See(gallery.View());

  const Step step = See({.verified_map_from_camera = kCamera,
                         .verified_points = looked.matches.points,
                         .robot = "tug"});

  ASSERT_THAT(step.outcome.changes.additions, SizeIs(Ge(1)));
  const Landmark& added = step.outcome.changes.additions[0].landmark;
  EXPECT_EQ(added.added_by, "tug");
  EXPECT_EQ(added.surveyor.value().robot, "cart");
}

TEST_F(PlacingTest, ADuplicateLearnedAfterARealignmentMergesWithItsPointsInPlace) {
  const Rigid3 new_from_old = Rigid3::FromPlanar(10, -4, 1);
  const Rigid3 camera = new_from_old * kCamera;
  See(Situation::At(kCamera, map));
  for (const Landmark& landmark : map.shards.All()) Store(Realigned(landmark, new_from_old));
  LandmarkMap other;
  LandmarkStream(other).See(gallery.View(),
                            Situation::At(Rigid3{.translation = {0.2, 0, 0}} * camera, other));
  Landmark twin = other.shards.All().at(0);
  twin.id = map.shards.NewId();
  ASSERT_TRUE(map.shards.Commit({.additions = {{twin}}}));

  const Step step = See(Situation::At(camera, map));

  ASSERT_THAT(step.outcome.forgotten, SizeIs(1));
  const Landmark merged = map.shards.Find(step.outcome.forgotten[0].merged_into).value();
  ASSERT_THAT(merged.looks->appearances, SizeIs(2));
  EXPECT_TRUE(merged.looks->appearances[1].looks_from_camera);
  ExpectOnWall(merged, camera);
}

}  // namespace
}  // namespace wayfix::testing
