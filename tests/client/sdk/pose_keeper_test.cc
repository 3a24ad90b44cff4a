#include "client/sdk/pose_keeper.h"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "tests/client/sdk/planar_poses.h"
#include "tests/support/expect.h"

namespace wayfix::client {
namespace {

using namespace std::chrono_literals;
using testing::FailsWith;
using testing::FrameAt;
using testing::PlanarPose;
using testing::TrackedAt;

constexpr double kQuarterTurn = std::numbers::pi / 2;

class Keeper : public ::testing::Test {
 protected:
  Keeper() {
    v1::StreamStarted started;
    started.mutable_odometry_noise()->set_position_m(0.1);
    started.mutable_odometry_noise()->set_heading_rad(0.03);
    started.mutable_odometry_noise()->set_turn_rad(0.2);
    started.set_max_sigma_m(3);
    keeper_.Configure(started);
  }

  void Drive(PoseKeeper::Time time, double x, double yaw = 0) {
    ASSERT_OK(keeper_.AddOdometry(time, PlanarPose(x, 0, yaw)));
  }

  // At odometry's origin, the robot is at (10, 20) and faces along the map's y.
  void Start() {
    Drive(100s, 0);
    keeper_.Apply(TrackedAt(10, 20, kQuarterTurn), keeper_.MarkFrame(FrameAt(100s)));
  }

  LivePose Pose() const {
    EXPECT_TRUE(keeper_.pose());
    return keeper_.pose().value_or(LivePose());
  }

  PoseKeeper keeper_;
};

TEST_F(Keeper, AppliesALateResultAtItsCaptureTime) {
  Drive(100s, 0);
  Drive(101s, 1);
  const auto mark = keeper_.MarkFrame(FrameAt(100'250ms));
  Drive(102s, 2);
  EXPECT_FALSE(keeper_.pose());

  keeper_.Apply(TrackedAt(10, 20, kQuarterTurn), mark);

  EXPECT_EQ(Pose().time, 102s);
  EXPECT_EQ(Pose().map, "upstairs");
  EXPECT_NEAR(Pose().map_from_base.position().x(), 10, 1e-9);
  EXPECT_NEAR(Pose().map_from_base.position().y(), 21.75, 1e-9);
  EXPECT_NEAR(Pose().map_from_odom.position().y(), 19.75, 1e-9);
}

TEST_F(Keeper, CovarianceGrowsAlikeAtAnyRateOfOdometry) {
  int start_s = 0;
  for (const int steps : {1, 400}) {
    start_s += 100;
    Drive(start_s * 1s, 0);
    keeper_.Apply(TrackedAt(0, 0, kQuarterTurn), keeper_.MarkFrame(FrameAt(start_s * 1s)));
    for (int i = 1; i <= steps; ++i) Drive(start_s * 1s + 4000ms * i / steps, 4.0 * i / steps);

    // After 4 m along y: 0.1² x 4 along the way, and 0.03² x 4³ / 3 more across it.
    EXPECT_NEAR(Pose().covariance[7], 0.04, 1e-9);
    EXPECT_NEAR(Pose().covariance[0], 0.04 + 0.0192, 1e-9);
    EXPECT_NEAR(Pose().covariance[35], 0.0036, 1e-9);
    // A turn to the left moves the robot towards negative x.
    EXPECT_NEAR(Pose().covariance[5], -0.0072, 1e-9);
  }
}

TEST_F(Keeper, BiasesAddUpInProportionToTheDistance) {
  v1::StreamStarted started;
  started.mutable_odometry_noise()->set_distance_bias(0.02);
  started.mutable_odometry_noise()->set_veer_rad_per_m(0.002);
  started.set_max_sigma_m(3);
  keeper_.Configure(started);
  Start();
  for (int metres = 1; metres <= 10; ++metres) Drive(100s + metres * 1s, metres);

  // After 10 m along y: 0.02 x 10 along the way, 0.002 x 10 in heading, and 0.002 x 10² / 2 across.
  EXPECT_NEAR(std::sqrt(Pose().covariance[7]), 0.2, 1e-9);
  EXPECT_NEAR(std::sqrt(Pose().covariance[35]), 0.02, 1e-9);
  EXPECT_NEAR(std::sqrt(Pose().covariance[0]), 0.1, 1e-9);
}

TEST_F(Keeper, TurningAddsDoubtAndStandingDoesNot) {
  Start();
  Drive(160s, 0);
  EXPECT_NEAR(Pose().covariance[35], 0, 1e-12);

  Drive(161s, 0, 1);
  EXPECT_NEAR(Pose().covariance[35], 0.04, 1e-9);
  EXPECT_NEAR(Pose().sigma_m(), 0, 1e-6);
}

TEST_F(Keeper, WithdrawsThePosePastTheServersLimit) {
  Start();
  // The variance is 0.02 d + 0.0003 d³, which reaches 9 m² between 30 and 31 m.
  for (int metres = 1; metres <= 30; ++metres) Drive(100s + metres * 1s, metres);
  EXPECT_TRUE(keeper_.pose());

  Drive(131s, 31);
  EXPECT_FALSE(keeper_.pose());
  EXPECT_FALSE(keeper_.resume());
}

TEST_F(Keeper, WithdrawsThePoseWhenTheServerDoesButNotOverABadFrame) {
  Start();
  v1::Result result;
  result.set_status(v1::STATUS_BAD_FRAME);
  keeper_.Apply(result, keeper_.MarkFrame(FrameAt(100s)));
  result.set_status(v1::STATUS_UNKNOWN_PLACE);
  keeper_.Apply(result, std::nullopt);
  EXPECT_TRUE(keeper_.pose());

  keeper_.Apply(result, keeper_.MarkFrame(FrameAt(100s)));
  EXPECT_FALSE(keeper_.pose());
}

TEST_F(Keeper, AResetOfOdometryWithdrawsThePoseUntilAFrameAfterIt) {
  Start();
  Drive(102s, 2);
  const auto before_reset = keeper_.MarkFrame(FrameAt(102s));

  Drive(102'020ms, 0);
  keeper_.Apply(TrackedAt(10, 22, 0), before_reset);
  EXPECT_FALSE(keeper_.pose());
  EXPECT_FALSE(keeper_.MarkFrame(FrameAt(102'010ms)));

  keeper_.Apply(TrackedAt(10, 22, 0), keeper_.MarkFrame(FrameAt(102'020ms)));
  EXPECT_NEAR(Pose().map_from_odom.position().y(), 22, 1e-9);
}

TEST_F(Keeper, GoesOnThroughAJumpOfTheClockAndIgnoresAStraggler) {
  Start();
  Drive(5s, 0.1);
  Drive(6s, 1);
  Drive(5900ms, 0.9);

  EXPECT_EQ(Pose().time, 6s);
  EXPECT_NEAR(Pose().map_from_base.position().y(), 21, 1e-9);
}

TEST_F(Keeper, InventsNoOdometry) {
  Drive(100s, 0);
  Drive(110s, 1);

  for (const auto time : {99s, 105s, 111s}) EXPECT_FALSE(keeper_.MarkFrame(FrameAt(time)));
  EXPECT_TRUE(keeper_.Awaits(111s));
  EXPECT_FALSE(keeper_.Awaits(110s));
  EXPECT_FALSE(keeper_.Awaits(120s));
}

TEST_F(Keeper, AFramesOwnOdometryIsEnough) {
  v1::Frame frame;
  *frame.mutable_odom_from_base() = PlanarPose(1, 0, 0);
  keeper_.Apply(TrackedAt(10, 20, 0), keeper_.MarkFrame(frame));
  *frame.mutable_odom_from_base() = PlanarPose(3, 0, 0);
  keeper_.MarkFrame(frame);

  EXPECT_NEAR(Pose().map_from_base.position().x(), 12, 1e-9);
}

TEST_F(Keeper, RefusesBadOdometryAndKeepsThePose) {
  Start();
  v1::Pose zero_quaternion;
  zero_quaternion.mutable_orientation();

  EXPECT_TRUE(FailsWith(keeper_.AddOdometry(101s, PlanarPose(NAN, 0, 0)), "must be finite"));
  EXPECT_TRUE(FailsWith(keeper_.AddOdometry(101s, zero_quaternion), "unit quaternion"));
  EXPECT_EQ(Pose().time, 100s);
}

}  // namespace
}  // namespace wayfix::client
