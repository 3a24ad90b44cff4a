#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/affine.h"
#include "server/landmark/matching/affine_fit.h"
#include "tests/server/landmark/gallery.h"

namespace wayfix {
namespace {

using testing::Gallery;

Affine Turn(float radians, float scale) {
  const float c = scale * std::cos(radians);
  const float s = scale * std::sin(radians);
  return {c, -s, 0, s, c, 0, 0, 0, 1};
}

TEST(Affine, ReadsBackTurnScaleAndStretch) {
  const Affine map = Turn(0.5, 2) * Affine(1.5, 0, 0, 0, 1 / 1.5, 0, 0, 0, 1);
  EXPECT_FLOAT_EQ(RotationOf(map), 0.5);
  EXPECT_FLOAT_EQ(ScaleOf(map), 2);
  EXPECT_NEAR(StretchOf(map), 2.25, 1e-5);
  EXPECT_EQ(ScaleOf({-1, 0, 0, 0, 1, 0, 0, 0, 1}), 0);
}

TEST(Affine, ASquaresBoxKeepsItsSizeWhenTheCameraRolls) {
  EXPECT_NEAR(BoxOf(Turn(0.8, 1) * SquareOnto({10, 10, 40, 40})).width, 40, 1e-4);
}

TEST(Affine, VisibleShareIsThePartInTheImage) {
  EXPECT_FLOAT_EQ(VisibleShare(SquareOnto({-30, 0, 40, 40}), {100, 100}), 0.25);
  EXPECT_EQ(VisibleShare(SquareOnto({200, 0, 40, 40}), {100, 100}), 0);
}

TEST(Consensus, RecoversAMapFromMatchesOfWhichTwoThirdsAreWrong) {
  cv::RNG random(1);
  const auto anywhere = [&] {
    return Keypoint{
        {random.uniform(0.F, 200.F), random.uniform(0.F, 200.F)}, 2, random.uniform(-3.F, 3.F)};
  };
  for (int trial = 0; trial < 50; ++trial) {
    const Affine truth = Turn(random.uniform(-3.F, 3.F), random.uniform(0.5F, 2.F)) *
                         Affine(1.1, 0.05, 40, 0, 0.95, -20, 0, 0, 1);
    std::vector<Keypoint> stored;
    std::vector<Keypoint> frame;
    std::vector<FeatureMatch> matches;
    for (int i = 0; i < 36; ++i) {
      const Keypoint from = stored.emplace_back(anywhere());
      const Keypoint to{Apply(truth, from.position), from.scale * ScaleOf(truth),
                        from.angle + RotationOf(truth)};
      frame.push_back(i % 3 == 2 ? to : anywhere());
      matches.push_back({i, i});
    }
    const std::optional<Affine> found = FindConsensus(matches, stored, frame, 4);
    ASSERT_TRUE(found);
    EXPECT_LT(cv::norm(Apply(*found, {100, 100}) - Apply(truth, {100, 100})), 1.5);
  }
}

TEST(FrameIndex, FindsTheSameFeaturesNearAPointAsAPlainScan) {
  const Features features = ExtractSparseSift(Gallery().View().grey);
  const FrameIndex index(features, Gallery::kPinhole.size);
  cv::RNG random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const cv::Point2f center(random.uniform(-50.F, 450.F), random.uniform(-50.F, 350.F));
    const float radius = random.uniform(1.F, 60.F);
    std::vector<int> expected;
    for (int i = 0; i < std::ssize(features); ++i) {
      if (cv::norm(features.keypoints[i].position - center) <= radius) expected.push_back(i);
    }
    std::vector<int> found;
    index.grid().ForEachNear(center, radius, [&](int i) { found.push_back(i); });
    std::ranges::sort(found);
    EXPECT_EQ(found, expected);
  }
}

// The share of the matched features in `box` that are judged to move against the scene.
double MovingShare(const Frame& first, const Frame& second, const cv::Rect& box) {
  const Features before = ExtractSparseSift(first.grey);
  CameraMemory camera{
      .previous = KeepFrame(first, FrameIndex(before, first.grey.size()), /*with_points=*/true)};
  camera.arrival = camera.previous;
  const Features features = ExtractSparseSift(second.grey);
  FrameMotion motion = MeasureMotion(FrameIndex(features, second.grey.size()), camera);
  JudgeFeatures(second, features, camera, motion);
  int matched = 0;
  int moving = 0;
  for (const FeatureMatch& match : motion.matches) {
    if (!box.contains(features.keypoints[match.frame].position)) continue;
    ++matched;
    moving += motion.of_feature[match.frame] == Motion::kAgainstScene ? 1 : 0;
  }
  return 1.0 * moving / matched;
}

TEST(FrameMotion, TellsAMovingThingFromTheParallaxOfANearOne) {
  for (const float others_m : {Gallery::kWallM, 1.0F}) {
    Gallery gallery;
    gallery.exhibits[0].depth_m = gallery.exhibits[4].depth_m = others_m;
    gallery.exhibits.push_back({"chicky_512.png", {100, 110}, /*depth_m=*/1});
    const Frame first = gallery.View();
    const cv::Rect middle(0, 110, 400, 80);
    EXPECT_LT(MovingShare(first, gallery.View(12), middle), 0.2) << others_m;

    gallery.exhibits.back().corner.x -= 12;  // Now it keeps pace with the wall.
    EXPECT_GT(MovingShare(first, gallery.View(12), middle), 0.8) << others_m;
  }
}

TEST(FrameMotion, WithoutRangeJudgesOnlyFromACameraAtRest) {
  Gallery gallery{.has_range = false};
  gallery.exhibits.push_back({"chicky_512.png", {100, 110}});
  const Frame first = gallery.View();
  gallery.exhibits.back().corner.x += 12;
  const cv::Rect middle(0, 110, 400, 80);

  EXPECT_GT(MovingShare(first, gallery.View(0, 1), middle), 0.8);
  EXPECT_EQ(MovingShare(first, gallery.View(12), middle), 0);
}

}  // namespace
}  // namespace wayfix
