#include <climits>
#include <utility>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/landmark/from_box.h"
#include "tests/server/landmark/gallery.h"
#include "tests/support/expect.h"

namespace wayfix::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;
using Condition = Landmark::Condition;

// The gallery's camera. Its wall is then the plane x = 2.
const Rigid3 kUpright{{0, 0, 1, -1, 0, 0, 0, -1, 0}, {0, 0, 1}};

// A box around the middle picture of the top row, whose centre is 0.45 m above the camera's axis.
class NamedTest : public ::testing::Test {
 public:
  LandmarkId Add(const std::string& name, const Rigid3& map_from_camera = kUpright) {
    LandmarkChanges::Addition addition =
        LandmarkFromBox(
            {.box = dock().box(), .frame = gallery.View(), .map_from_camera = map_from_camera})
            .value();
    addition.landmark.id = map.shards.NewId();
    addition.landmark.name = name;
    EXPECT_TRUE(map.shards.Commit({.additions = {addition}}));
    return addition.landmark.id;
  }

  // A pose that the views verified, on points that no feature is at.
  static Situation Verified(const Rigid3& map_from_camera = kUpright) {
    return {.verified_map_from_camera = map_from_camera,
            .verified_points = std::vector<PointMatch>(30)};
  }

  std::vector<LandmarkReport> Named(const Frame& frame, const Situation& situation = {}) {
    std::vector<LandmarkReport> reports =
        LandmarkStream(map, {}, /*learning=*/false).See(frame, situation).outcome.reports;
    std::erase_if(reports, [](const LandmarkReport& report) { return report.name.empty(); });
    return reports;
  }

  // It learns no other landmarks, so only the pose says where to look.
  Condition AfterAPass(LandmarkId id) {
    gallery.Pass(map, Verified(), {.upkeep = {.max_area = 0}}, /*frames=*/3);
    return map.shards.Find(id).value().condition;
  }

  Exhibit& dock() { return gallery.exhibits[1]; }

  Gallery gallery;
  LandmarkMap map;
};

TEST_F(NamedTest, IsReportedWhereItLiesByRangeByThePoseOrByItsSize) {
  const LandmarkId id = Add("dock 3");
  EXPECT_LT(cv::norm(map.shards.Find(id)->position.value() - cv::Vec3d(2, 0, 1.45)), 0.01);

  const cv::Vec3d expected(0.1, -0.45, 2);  // 20 px of the wall are 0.1 m.
  const Rigid3 slid = kUpright * Rigid3{.translation = {-0.1, 0, 0}};
  for (const auto& [has_range, situation] :
       {std::pair(true, Situation{}), {false, Verified(slid)}, {false, Situation{}}}) {
    gallery.has_range = has_range;
    const std::vector<LandmarkReport> reports = Named(gallery.View(20), situation);
    ASSERT_THAT(reports, SizeIs(1));
    EXPECT_EQ(reports[0].name, "dock 3");
    EXPECT_FALSE(reports[0].moved);
    EXPECT_LT(cv::norm(reports[0].position_in_camera.value() - expected), 0.03);
  }
}

TEST_F(NamedTest, GoesMissingInPlaceOfBeingForgottenAndComesBack) {
  const LandmarkId id = Add("dock 3");
  const Exhibit taken = std::exchange(dock(), {"chicky_512.png", dock().corner});
  EXPECT_EQ(AfterAPass(id), Condition::kPresent);
  EXPECT_EQ(AfterAPass(id), Condition::kPresent);
  EXPECT_EQ(AfterAPass(id), Condition::kMissing);
  EXPECT_EQ(AfterAPass(id), Condition::kMissing);

  dock() = taken;
  EXPECT_EQ(AfterAPass(id), Condition::kPresent);
}

TEST_F(NamedTest, OneCameraMissesItOnABareWallOnlyIfThePoseSeesPastBothSides) {
  const LandmarkId id = Add("dock 3");
  gallery.exhibits.erase(gallery.exhibits.begin() + 1);
  gallery.has_range = false;
  Situation situation = Verified();
  const auto after_three_passes = [&](float inliers_x) {
    situation.verified_points.insert(situation.verified_points.end(), 5,
                                     {.pixel = {inliers_x, 60}});
    for (int pass = 0; pass < 3; ++pass)
      gallery.Pass(map, situation, {.upkeep = {.max_area = 0}}, 3);
    return map.shards.Find(id).value().condition;
  };
  EXPECT_EQ(after_three_passes(70), Condition::kPresent);
  EXPECT_EQ(after_three_passes(330), Condition::kMissing);
}

TEST_F(NamedTest, IsStillReportedWhenMovedButGivesNoPoseUntilItIsBack) {
  const LandmarkId id = Add("dock 3");
  const cv::Point home = std::exchange(dock().corner, {300, 110});
  EXPECT_EQ(AfterAPass(id), Condition::kMoved);

  const Step blind = LandmarkStream(map, {.upkeep = {.max_area = 0}}).See(gallery.View());
  ASSERT_THAT(blind.outcome.reports, SizeIs(1));
  EXPECT_TRUE(blind.outcome.reports[0].moved);
  EXPECT_LT(cv::norm(blind.outcome.reports[0].position_in_camera.value() - cv::Vec3d(0.7, 0, 2)),
            0.03);
  EXPECT_THAT(blind.matches.points, IsEmpty());
  EXPECT_EQ(map.shards.Find(id)->condition, Condition::kMoved);

  dock().corner = home;
  EXPECT_EQ(AfterAPass(id), Condition::kPresent);
}

TEST_F(NamedTest, ThePoseTellsTwoIdenticalDocksApart) {
  const Rigid3 next_bay = Rigid3{.translation = {0, 3, 0}} * kUpright;
  Add("dock 3");
  Add("dock 4", next_bay);

  for (const auto& [name, pose] : {std::pair("dock 3", kUpright), {"dock 4", next_bay}}) {
    const std::vector<LandmarkReport> reports = Named(gallery.View(), Verified(pose));
    ASSERT_THAT(reports, SizeIs(1));
    EXPECT_EQ(reports[0].name, name);
    EXPECT_FALSE(reports[0].moved);
  }
}

TEST_F(NamedTest, ThePoseTellsIdenticalDocksApartWhenBothAreInView) {
  gallery.exhibits[2].photograph = dock().photograph;
  const LandmarkId left = Add("dock 3");
  std::swap(gallery.exhibits[1], gallery.exhibits[2]);
  const LandmarkId right = Add("dock 4");

  const std::vector<LandmarkReport> reports = Named(gallery.View(0, 1), Verified());
  ASSERT_THAT(reports, SizeIs(2));
  for (const LandmarkReport& report : reports) {
    EXPECT_FALSE(report.moved);
    EXPECT_NEAR(report.position_in_camera.value()[0], report.id == left ? 0 : 0.65, 0.02);
  }
  for (int pass = 0; pass < 3; ++pass) EXPECT_EQ(AfterAPass(right), Condition::kPresent);

  dock().photograph = "chicky_512.png";
  for (int pass = 0; pass < 3; ++pass) EXPECT_EQ(AfterAPass(left), Condition::kPresent);
  EXPECT_EQ(map.shards.Find(right)->condition, Condition::kMissing);
}

TEST_F(NamedTest, IsNeitherMergedNorEvicted) {
  gallery.Pass(map);
  Add("dock 3");
  EXPECT_THAT(ForgottenIn(gallery.Pass(map)), IsEmpty());

  map = LandmarkMap();
  const LandmarkId alone = Add("dock 3");
  map.shard_capacity = 1;
  Gallery{.exhibits = {gallery.exhibits[0]}}.Pass(map);
  EXPECT_TRUE(map.shards.Find(alone));
}

TEST_F(NamedTest, ABoxOutsideThePictureOrOnABareWallIsRefused) {
  for (const cv::Rect& box :
       {cv::Rect(380, 0, 40, 40), {10, 10, -5, 20}, {1, 1, INT_MAX, INT_MAX}}) {
    EXPECT_TRUE(FailsWith(LandmarkFromBox({.box = box, .frame = gallery.View()}), "400 x 300"));
  }
  EXPECT_TRUE(FailsWith(LandmarkFromBox({.box = {150, 130, 100, 40}, .frame = gallery.View()}),
                        "must hold at least 13"));
}

}  // namespace
}  // namespace wayfix::testing
