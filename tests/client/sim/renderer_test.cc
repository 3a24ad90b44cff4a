#include "client/sim/renderer.h"

#include <numbers>
#include <vector>

#include <gtest/gtest.h>
#include <opencv2/features2d.hpp>

namespace wayfix::client::sim {
namespace {

constexpr float kNorth = std::numbers::pi_v<float> / 2;

double MeanDifference(const cv::Mat& a, const cv::Mat& b) {
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.total() * a.channels());
}

class RendererTest : public ::testing::Test {
 protected:
  Waypoint In(int place, cv::Point2f offset, float heading) const {
    return {
        .position = building_.places()[place].centre + offset, .heading = heading, .place = place};
  }

  const Building building_ = *Building::Create({.twin_corridors = true});
  const std::vector<Waypoint> route_ = *PlanRoute(building_, {});
  Renderer renderer_{building_};
};

TEST_F(RendererTest, DepthOfTheFloorFollowsFromHeightAndFocalLength) {
  const CameraMount camera{.horizontal_fov_deg = 90, .height_m = 0.5};

  const Picture picture = renderer_.Render(In(1, {0, 0}, kNorth), camera, {});

  // The focal length is 160, and the last row lies 119.5 below the centre.
  EXPECT_NEAR(picture.depth_m(239, 160), 0.5 * 160 / 119.5, 1e-4);
  // The closed door at the edge of the lot.
  EXPECT_NEAR(picture.depth_m(120, 160), 3, 1e-4);
}

TEST_F(RendererTest, ReplacedFurnishingsChangeThePictureAndNotItsDepth) {
  const Picture before = renderer_.Render(route_[5], {}, {});
  const Picture after = renderer_.Render(route_[5], {}, {.replacements = 1});

  EXPECT_GT(MeanDifference(before.color, after.color), 2);
  EXPECT_EQ(MeanDifference(before.depth_m, after.depth_m), 0);
}

TEST_F(RendererTest, NoFrameHasAHoleWhateverTheCamera) {
  for (const CameraMount& camera :
       {CameraMount{.size = {160, 120}},
        CameraMount{.size = {200, 90}, .horizontal_fov_deg = 120, .height_m = 0.3, .roll_deg = 15},
        CameraMount{.size = {160, 120}, .yaw_deg = 180, .right_m = 0.12}}) {
    for (const Waypoint& robot : route_) {
      const Picture picture = renderer_.Render(robot, camera, {.people_per_place = 1});
      // Only a doorway beyond sight may be empty, and it covers a few pixels.
      ASSERT_LT(cv::countNonZero(picture.depth_m == 0), 200) << robot.time_s;
    }
  }
}

TEST_F(RendererTest, SiftMatchesBetweenCamerasLieWhereDepthAndPoseSay) {
  const CameraMount first;
  const CameraMount second{.horizontal_fov_deg = 65, .height_m = 0.8, .roll_deg = 15};
  const auto sift = cv::SIFT::create();
  for (size_t i = 85; i + 1 < route_.size(); i += 30) {
    const Picture a = renderer_.Render(route_[i], first, {});
    const Picture b = renderer_.Render(route_[i + 1], second, {.daylight = 0.4});
    std::vector<cv::KeyPoint> points_a;
    std::vector<cv::KeyPoint> points_b;
    cv::Mat descriptors_a;
    cv::Mat descriptors_b;
    sift->detectAndCompute(a.color, cv::noArray(), points_a, descriptors_a);
    sift->detectAndCompute(b.color, cv::noArray(), points_b, descriptors_b);
    std::vector<cv::DMatch> matches;
    cv::BFMatcher(cv::NORM_L2, /*crossCheck=*/true).match(descriptors_a, descriptors_b, matches);

    const Rigid3 b_from_a =
        second.MapFromCamera(route_[i + 1]).Inverse() * first.MapFromCamera(route_[i]);
    int agreeing = 0;
    for (const cv::DMatch& match : matches) {
      const cv::Point2f pixel = points_a[match.queryIdx].pt;
      const cv::Point2f expected = second.Intrinsics().Project(
          b_from_a * first.Intrinsics().Lift(pixel, a.depth_m(cv::Point(pixel))));
      agreeing += cv::norm(expected - points_b[match.trainIdx].pt) < 1.5 ? 1 : 0;
    }
    EXPECT_GE(agreeing, 20) << "frame " << i;
  }
}

TEST_F(RendererTest, RightCameraSeesTheDoorShiftedByItsDisparity) {
  const CameraMount left{.horizontal_fov_deg = 90};
  const Waypoint robot = In(1, {0, 0}, kNorth);

  const Picture a = renderer_.Render(robot, left, {.noise = 0});
  const Picture b = renderer_.Render(robot, left.RightCamera(0.15), {.noise = 0});

  // 160 px x 0.15 m / 3 m is 8 px.
  const cv::Rect door(125, 70, 70, 100);
  EXPECT_LT(MeanDifference(a.color(door), b.color(door - cv::Point(8, 0))), 0.3);
  EXPECT_GT(MeanDifference(a.color(door), b.color(door)), 3);
}

TEST_F(RendererTest, OnlyPixelsMarkedMovingChangeDepthBetweenPasses) {
  int moving = 0;
  for (size_t i = 0; i < route_.size(); i += 7) {
    const Picture a = renderer_.Render(route_[i], {}, {.seed = 1});
    const Picture b = renderer_.Render(route_[i], {}, {.seed = 2, .people_per_place = 1});
    const cv::Mat changed = a.depth_m != b.depth_m;
    ASSERT_EQ(cv::countNonZero(changed & ~(a.moving | b.moving)), 0);
    moving += cv::countNonZero(changed);
  }
  EXPECT_GT(moving, 10'000);
}

TEST_F(RendererTest, TwinsLookTheSameUntilTheirDoorsOpen) {
  const auto difference = [&](float along) {
    const auto look = [&](int twin) {
      return renderer_.Render(In(building_.twins()[twin], {0, along}, kNorth), {}, {.noise = 0});
    };
    return MeanDifference(look(0).color, look(1).color);
  };

  EXPECT_LT(difference(-2), 0.05);
  EXPECT_LT(difference(1), 0.05);
  EXPECT_GT(difference(2.5), 10);
}

TEST_F(RendererTest, EveningIsDarkerAndACoveredLensIsBlack) {
  const auto brightness = [&](const Conditions& conditions) {
    return cv::mean(renderer_.Render(route_[0], {}, conditions).color)[1];
  };

  EXPECT_LT(brightness({.daylight = 0}), 0.6 * brightness({}));
  EXPECT_EQ(brightness({.exposure = 0, .noise = 0}), 0);
}

TEST_F(RendererTest, ParkedRobotSeesFreshNoiseOfTheGivenDeviation) {
  Waypoint later = route_[0];
  later.time_s += 1;

  const Picture a = renderer_.Render(route_[0], {}, {.noise = 4});
  const Picture b = renderer_.Render(later, {}, {.noise = 4});

  // The mean of |x - y| for two normals is 2 / sqrt(pi) deviations.
  EXPECT_NEAR(MeanDifference(a.color, b.color), 4 * 1.128, 0.3);
}

TEST_F(RendererTest, SmallTextureBudgetIsKeptAndChangesNoPixel) {
  constexpr size_t kBudget = 12 << 20;
  Renderer frugal(building_, kBudget);
  for (size_t i = 0; i < route_.size(); i += 3) {
    const Waypoint& robot = route_[i];
    ASSERT_EQ(cv::norm(frugal.Render(robot, {}, {}).color, renderer_.Render(robot, {}, {}).color),
              0);
    ASSERT_LE(frugal.texture_bytes(), kBudget);
  }
  EXPECT_GT(renderer_.texture_bytes(), 2 * kBudget);
}

}  // namespace
}  // namespace wayfix::client::sim
