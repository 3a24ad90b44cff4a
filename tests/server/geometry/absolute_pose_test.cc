// The solvers on synthetic correspondences, whose truth is known.

#include "server/geometry/absolute_pose.h"

#include <cmath>

#include <gtest/gtest.h>

#include "server/geometry/refine_pose.h"

namespace wayfix {
namespace {

const Pinhole kPinhole = {.size = {400, 300}, .fx = 360, .fy = 360, .cx = 199.5, .cy = 149.5};

Rigid3 RandomPose(cv::RNG& random) {
  const auto vector = [&] {
    return cv::Vec3d(random.gaussian(2), random.gaussian(2), random.gaussian(2));
  };
  return {RotationFromAxisAngle(vector()), vector()};
}

Keypoint RandomKeypoint(cv::RNG& random) {
  return {.position = {random.uniform(0.F, 400.F), random.uniform(0.F, 300.F)},
          .scale = random.uniform(1.5F, 4.F),
          .angle = random.uniform(0.F, 6.28F)};
}

std::vector<Correspondence> TrueMatches(const Rigid3& map_from_camera, int count, double noise_px,
                                        cv::RNG& random) {
  std::vector<Correspondence> matches;
  for (int i = 0; i < count; ++i) {
    Keypoint keypoint = RandomKeypoint(random);
    const double depth_m = random.uniform(1.5, 5.0);
    const cv::Vec3d heading(std::cos(keypoint.angle), std::sin(keypoint.angle), 0);
    const MapPoint point = {
        .position = map_from_camera * kPinhole.Lift(keypoint.position, depth_m),
        .axis = map_from_camera.rotation * heading * (keypoint.scale * depth_m / kPinhole.fx)};
    keypoint.position += cv::Point2f(random.gaussian(noise_px), random.gaussian(noise_px));
    keypoint.scale *= std::exp(random.gaussian(0.1));
    matches.push_back({keypoint, point});
  }
  return matches;
}

double Distance(const Rigid3& a, const Rigid3& b) {
  return cv::norm(a.translation - b.translation);
}

TEST(FindInliers, WantsTheRightPlaceScaleAndAngleInFrontOfTheCamera) {
  // 1 cm at 1.8 m is 2 pixels.
  const MapPoint point = {.position = {0, 0, 1.8}, .axis = {0.01, 0, 0}};
  const auto fits = [&](const Keypoint& keypoint, const Rigid3& pose = {}) {
    return FindInliers(std::vector<Correspondence>{{keypoint, point}}, kPinhole, pose, 2.5)
               .size() == 1;
  };

  EXPECT_TRUE(fits({.position = {202, 150}, .scale = 2.5, .angle = 0.2}));
  EXPECT_TRUE(fits({.position = {202, 150}, .scale = 2, .angle = 6.1}));
  EXPECT_FALSE(fits({.position = {204, 150}, .scale = 2}));
  EXPECT_FALSE(fits({.position = {200, 150}, .scale = 4}));
  EXPECT_FALSE(fits({.position = {200, 150}, .scale = 2, .angle = 1.5}));
  EXPECT_FALSE(fits({.position = {200, 150}, .scale = 2}, {.translation = {0, 0, -3.6}}));
}

TEST(CountSpots, CountsOneCornerOnceHoweverOftenItMatched) {
  const std::vector<Correspondence> matches = {{{.position = {8, 8}}},
                                               {{.position = {100, 8}}},
                                               {{.position = {9, 8}}},
                                               {{.position = {8, 8}}}};

  EXPECT_EQ(CountSpots(matches), 2);
}

TEST(AbsolutePoseFromShapes, NearlyAlwaysFindsThePoseWhenFourFifthsOfMatchesAreFalse) {
  cv::RNG random(1);
  int found = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const Rigid3 truth = RandomPose(random);
    std::vector<Correspondence> matches = TrueMatches(truth, 75, 0.7, random);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (i % 5 != 4) matches[i].keypoint = RandomKeypoint(random);
    }
    const std::optional<Rigid3> pose = AbsolutePoseFromShapes(matches, kPinhole, 4);
    found += pose && Distance(pose->Inverse(), truth) < 0.25;
  }
  EXPECT_GE(found, 46);
}

TEST(AbsolutePoseFromPositions, WorksFarFromTheMapsOriginWithTheFirstMatchesFalse) {
  cv::RNG random(2);
  Rigid3 truth = RandomPose(random);
  truth.translation += cv::Vec3d(5e5, 5e6, 0);

  std::vector<Correspondence> matches = TrueMatches(truth, 30, 0, random);
  for (Correspondence& match : matches) match.point.axis = {};
  for (int i = 0; i < 12; ++i) matches[i].keypoint = RandomKeypoint(random);

  const auto pose = AbsolutePoseFromPositions(matches, kPinhole, 4);

  ASSERT_TRUE(pose);
  EXPECT_LT(Distance(pose->Inverse(), truth), 0.001);
}

TEST(AbsolutePoseNearOrigin, FindsAStepAndATurnWithAThirdOfTheMatchesFalse) {
  cv::RNG random(5);
  const Rigid3 truth = {RotationFromAxisAngle({0.05, 0.2, -0.1}), {0.1, -0.02, 0.15}};
  std::vector<Correspondence> matches = TrueMatches(truth, 30, 0, random);
  for (Correspondence& match : matches) match.point.axis = {};
  for (int i = 0; i < 10; ++i) matches[i].keypoint = RandomKeypoint(random);

  const auto pose = AbsolutePoseNearOrigin(matches, kPinhole, 4);

  ASSERT_TRUE(pose);
  EXPECT_LT(Distance(pose->Inverse(), truth), 0.02);
}

TEST(FromTheOtherSide, SeesASmallPatchOfFloorAlikeFromAcrossIt) {
  // Three metres from the patch, and looking down at it by 45 degrees.
  const Rigid3 camera_from_map = {RotationFromAxisAngle({0.75 * CV_PI, 0, 0}), {0, 0, 3}};
  std::vector<Correspondence> patch;
  for (const double x : {-0.1, 0.1}) {
    for (const double y : {-0.1, 0.1}) patch.push_back({.point = {.position = {x, y, 0}}});
  }

  const Rigid3 other = FromTheOtherSide(patch, camera_from_map);

  const cv::Vec3d eye = camera_from_map.Inverse().translation;
  EXPECT_LT(cv::norm(other.Inverse().translation - cv::Vec3d(-eye[0], -eye[1], eye[2])), 1e-9);
  for (const Correspondence& corner : patch) {
    EXPECT_LT(cv::norm(kPinhole.Project(other * corner.point.position) -
                       kPinhole.Project(camera_from_map * corner.point.position)),
              1);
  }
}

TEST(Solvers, GiveNothingForTooFewMatchesOrOneRepeated) {
  cv::RNG random(3);
  const std::vector<Correspondence> three = TrueMatches({}, 3, 0, random);
  const std::vector<Correspondence> repeated(20, three[0]);

  EXPECT_FALSE(AbsolutePoseFromShapes(three, kPinhole, 4));
  EXPECT_FALSE(AbsolutePoseFromShapes(repeated, kPinhole, 4));
  EXPECT_FALSE(AbsolutePoseFromPositions(three, kPinhole, 4));
  EXPECT_FALSE(AbsolutePoseFromPositions(repeated, kPinhole, 4));
  EXPECT_FALSE(RefinePose(three, kPinhole, {}));
  EXPECT_FALSE(RefinePose(repeated, kPinhole, {}));
}

TEST(RefinePose, ConvergesOnExactMatches) {
  cv::RNG random(4);
  const Rigid3 truth = RandomPose(random);
  const Rigid3 nudge = {RotationFromAxisAngle({0.01, -0.01, 0.01}), {0.03, 0.02, -0.05}};

  const auto refined =
      RefinePose(TrueMatches(truth, 40, 0, random), kPinhole, nudge * truth.Inverse());

  ASSERT_TRUE(refined);
  EXPECT_LT(Distance(refined->pose, truth), 1e-4);
  EXPECT_LT(AngleBetween(refined->pose.rotation, truth.rotation), 1e-4);
}

TEST(RefinePose, CovarianceMatchesTheErrorsThatNoiseCauses) {
  cv::RNG random(5);
  constexpr int kTrials = 200;
  double chi_squared = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Rigid3 truth = RandomPose(random);
    const auto refined = RefinePose(TrueMatches(truth, 40, 1.7, random), kPinhole, truth.Inverse());
    ASSERT_TRUE(refined);
    const cv::Vec3d error = refined->pose.translation - truth.translation;
    chi_squared += error.dot(refined->covariance.get_minor<3, 3>(0, 0).inv() * error) / kTrials;
  }
  // 3 if exact. The robust loss discounts even true matches, so it errs on the safe side.
  EXPECT_GT(chi_squared, 1.5);
  EXPECT_LT(chi_squared, 3.5);
}

TEST(Projection, ForgivesAnErrorInRangeOnlyAlongTheLineThatItMovesThePoint) {
  // Measured from the origin as 4 m away, give or take 0.4 m, and seen from 1 m to the right.
  const MapPoint point = {.position = {0, 0, 4}, .range_error = {0, 0, 0.4}};
  const auto seen = Projection::Of(point, kPinhole, {.translation = {-1, 0, 0}});

  // It appears 360 / 4 = 90 pixels left of the middle, and a tenth of that is in doubt.
  EXPECT_NEAR(seen->pixel().x, 109.5, 1e-9);
  EXPECT_NEAR(seen->slip()[0], 9, 1e-9);
  EXPECT_NEAR(seen->SquaredError({.position = {118.5, 149.5}}), 81.0 / (81 + 1), 1e-6);
  EXPECT_NEAR(seen->SquaredError({.position = {109.5, 158.5}}), 81, 1e-6);
}

TEST(RefinePose, TakesTheHeadingButNotThePositionFromPointsOfUncertainRange) {
  cv::RNG random(6);
  const Rigid3 truth = {.translation = {0.5, 0, 0}};
  const std::vector<Correspondence> sure = TrueMatches(truth, 12, 0, random);
  // A view at the origin put these 10% too far, and knows that it may have.
  std::vector<Correspondence> matches = TrueMatches(truth, 100, 0, random);
  for (Correspondence& match : matches) {
    match.point.position *= 1.1;
    match.point.range_error = match.point.position * 0.5;
  }
  matches.insert(matches.end(), sure.begin(), sure.end());

  const auto few = RefinePose(sure, kPinhole, truth.Inverse());
  const auto all = RefinePose(matches, kPinhole, truth.Inverse());
  for (Correspondence& match : matches) match.point.range_error = {};
  const auto trusting = RefinePose(matches, kPinhole, truth.Inverse());

  EXPECT_LT(Distance(all->pose, truth), 0.005);
  EXPECT_GT(Distance(trusting->pose, truth), 0.03);
  EXPECT_LT(all->covariance(5, 5), few->covariance(5, 5) / 4);
  EXPECT_GT(all->covariance(0, 0), 2 * trusting->covariance(0, 0));
}

TEST(WeighByLikeness, KeepsAFewChanceMatchesFromHoldingAWrongPose) {
  cv::RNG random(7);
  const Rigid3 truth;
  const Rigid3 wrong = {.translation = {0.03, 0, 0}};
  std::vector<Correspondence> matches = TrueMatches(truth, 30, 0, random);
  std::ranges::copy(TrueMatches(wrong, 20, 0, random), std::back_inserter(matches));
  for (int i = 0; i < 50; ++i) {
    matches[i].feature = i;
    matches[i].doubt = i < 30 ? 0.2F : 0.4F;
  }
  matches.push_back(TrueMatches(truth, 1, 0, random)[0]);  // A landmark's, which has no distance.
  const auto equal = RefinePose(matches, kPinhole, wrong.Inverse());

  WeighByLikeness(matches);

  EXPECT_FLOAT_EQ(matches[0].weight, 1);
  EXPECT_FLOAT_EQ(matches[49].weight, 2.0F / 257);
  EXPECT_EQ(matches[50].weight, 1);
  EXPECT_GT(Distance(equal->pose, truth), 0.005);
  EXPECT_LT(Distance(RefinePose(matches, kPinhole, wrong.Inverse())->pose, truth), 0.001);
}

}  // namespace
}  // namespace wayfix
