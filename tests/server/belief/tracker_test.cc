#include "server/belief/tracker.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "server/geometry/position_sigma.h"

namespace wayfix {
namespace {

using std::chrono_literals::operator""ms;

UncertainPose Seen(const Rigid3& pose) {
  return {pose, cv::Matx66d::diag({4e-4, 4e-4, 4e-4, 1e-4, 1e-4, 1e-4})};
}

TEST(PoseFilter, AStraightMetreAddsTheNoiseOfOneMetre) {
  const OdometryNoise noise{
      .position_m = 0.1, .heading_rad = 0.2, .distance_bias = 0.3, .veer_rad_per_m = 0};
  PoseFilter filter({Rigid3::FromPlanar(5, 0, CV_PI / 2)}, noise);

  filter.Predict({Rigid3::FromPlanar(1, 0, 0), 1});

  const auto [pose, covariance] = filter.estimate();
  EXPECT_LT(cv::norm(pose.translation - cv::Vec3d(5, 1, 0)), 1e-12);
  EXPECT_NEAR(covariance(1, 1), 0.01 + 0.09, 1e-12);      // Along the way.
  EXPECT_NEAR(covariance(0, 0), 0.01 + 0.04 / 4, 1e-12);  // Across it, with half of the turn.
  EXPECT_NEAR(covariance(5, 5), 0.04, 1e-12);
  EXPECT_NEAR(covariance(0, 5), -0.02, 1e-12);  // A turn to the left leads to smaller x.
}

TEST(PoseFilter, AsSureAPoseMeetsTheEstimatePartWay) {
  // The filter's own share of the first covariance is half, so the second gets a third of the say.
  PoseFilter filter(Seen(Rigid3::FromPlanar(0, 0, 1)), {});
  filter.Correct(Seen(Rigid3::FromPlanar(0.3, 0, 1.3)));

  const Rigid3 expected = Rigid3::FromPlanar(0.1, 0, 1.1);
  EXPECT_LT(cv::norm(filter.estimate().pose.translation - expected.translation), 1e-12);
  EXPECT_LT(cv::norm(filter.estimate().pose.rotation - expected.rotation), 1e-12);
}

// A robot whose wheels read 3% long and veer by 0.002 rad in each metre.
class TrackerTest : public ::testing::Test {
 protected:
  void Drive(double metres, double turn_rad = 0) {
    truth_ = truth_ * Rigid3::FromPlanar(metres, 0, turn_rad);
    const double root = std::sqrt(std::abs(metres));
    odometry_ =
        odometry_ * Rigid3::FromPlanar(1.03 * metres + 0.01 * root * normal_(random_), 0,
                                       turn_rad + 0.002 * metres + 0.002 * root * normal_(random_));
    tracker_.Advance(odometry_, now_ += 200ms, options_);
  }
  bool See() { return tracker_.Absorb(Seen(truth_), options_); }
  void Follow(int steps) {
    for (int i = 0; i < steps; ++i) {
      Drive(0.2, i % 40 < 10 ? 0.1 : 0);
      ASSERT_TRUE(See());
      ASSERT_EQ(tracker_.TakeInterruption(), "");
    }
  }
  TrackedPose Tracked() const { return tracker_.pose(options_).value_or(TrackedPose{}); }
  double Error() const {
    return cv::norm(Tracked().map_from_base.pose.translation - truth_.translation);
  }
  double Sigma() const { return PositionSigma(Tracked().map_from_base); }

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  TrackerOptions options_;
  Tracker tracker_;
  Rigid3 truth_ = Rigid3::FromPlanar(30, 40, 1);
  Rigid3 odometry_ = Rigid3::FromPlanar(-7, 2, -2);
  Timestamp now_{std::chrono::hours(1)};
};

TEST_F(TrackerTest, StartsAtTheFirstPoseAndSaysHowFarOdometryHasBorneItOut) {
  Drive(0.2);
  EXPECT_FALSE(tracker_.pose(options_));
  See();
  EXPECT_LT(cv::norm(Tracked().map_from_base.covariance - Seen(truth_).covariance), 1e-12);
  EXPECT_EQ(Tracked().confirmed_m, 0);

  Follow(20);
  Drive(1);

  EXPECT_NEAR(Tracked().confirmed_m, 4 * 1.03, 0.1);
  EXPECT_NEAR(Tracked().confirmed_rad, 1, 0.05);
  EXPECT_LT(cv::norm((Tracked().map_from_odom * odometry_).translation -
                     Tracked().map_from_base.pose.translation),
            1e-9);
}

TEST_F(TrackerTest, LearnsTheBiasesAndCoastsWithinItsCovarianceUntilItIsWithdrawn) {
  Follow(500);
  for (int i = 0; i < 100; ++i) Drive(0.2);
  EXPECT_LT(Error(), 0.25);  // Uncorrected, it would be 0.6 m ahead and 0.4 m aside.

  int steps = 0;
  for (; tracker_.pose(options_); ++steps, Drive(0.2)) ASSERT_LT(Error(), 3 * Sigma());
  EXPECT_GT(steps, 100);
  See();
  EXPECT_LT(Error(), 0.05);
}

TEST_F(TrackerTest, AParkedRobotGrowsNoSurerThanHalfOfOnePose) {
  for (int i = 0; i < 1000; ++i) {
    Drive(i % 2 == 0 ? 1e-3 : -1e-3);
    See();
  }
  EXPECT_EQ(Tracked().confirmed_m, 0);
  EXPECT_NEAR(Sigma(), PositionSigma(Seen(truth_)) / std::sqrt(2), 3e-3);
}

TEST_F(TrackerTest, PosesThatComeBetweenGoodOnesAreOutliers) {
  Follow(10);
  for (int i = 0; i < 5; ++i) {
    Drive(0.2);
    EXPECT_FALSE(tracker_.Absorb(Seen(truth_ * Rigid3::FromPlanar(0, 0, CV_PI)), options_));
    Follow(1);
  }
  EXPECT_LT(Error(), 0.05);
}

TEST_F(TrackerTest, ACarriedRobotStartsAgainAtTheThirdPose) {
  Follow(10);
  truth_ = Rigid3::FromPlanar(0, 0, 2);
  for (const bool believed : {false, false, true}) {
    Drive(0.2);
    EXPECT_EQ(See(), believed);
  }
  EXPECT_TRUE(tracker_.TakeInterruption().find("carried") != std::string_view::npos);
  EXPECT_LT(Error(), 0.05);
  EXPECT_LT(Tracked().confirmed_m, 0.5);
}

TEST_F(TrackerTest, AResetOfOdometryIsNoticedAndMovesNothing) {
  Follow(50);
  odometry_ = {};
  Drive(0.2);
  EXPECT_TRUE(tracker_.TakeInterruption().find("reset") != std::string_view::npos);
  EXPECT_LT(Error(), 0.3);
  Follow(3);
}

TEST_F(TrackerTest, AClockThatJumpsBackIsNoticedAndALongGapIsNothing) {
  Follow(50);
  now_ -= std::chrono::minutes(10);
  Drive(0.2);
  EXPECT_TRUE(tracker_.TakeInterruption().find("clock") != std::string_view::npos);
  now_ += std::chrono::minutes(1);
  Drive(5, 1);
  Follow(3);
}

TEST_F(TrackerTest, AnotherTrackerGoesOnFromWhereOneLeftOff) {
  Follow(50);
  tracker_ = Tracker(Tracked().map_from_base, odometry_, options_);
  Drive(2);
  EXPECT_LT(Error(), 0.15);
  EXPECT_TRUE(tracker_.Expects(Seen(truth_)));
}

}  // namespace
}  // namespace wayfix
