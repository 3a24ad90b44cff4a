#include "client/sim/odometry.h"

#include <gtest/gtest.h>

#include "client/sim/route.h"

namespace wayfix::client::sim {
namespace {

TEST(WheelOdometry, IsRightOverAStepAndDriftsOverALap) {
  const std::vector<Waypoint> lap = *PlanRoute(*Building::Create({}), {});
  WheelOdometry wheels(1);
  Rigid3 last = wheels.MoveTo(lap.front().MapFromBase());
  EXPECT_EQ(last, Rigid3());

  for (size_t i = 1; i < lap.size(); ++i) {
    const Rigid3 now = wheels.MoveTo(lap[i].MapFromBase());
    const Rigid3 true_step = lap[i - 1].MapFromBase().Inverse() * lap[i].MapFromBase();
    EXPECT_LT(cv::norm((last.Inverse() * now).translation - true_step.translation), 0.04);
    EXPECT_EQ(now.translation[2], 0);
    last = now;
  }

  const Rigid3 truth = lap.front().MapFromBase().Inverse() * lap.back().MapFromBase();
  EXPECT_GT(cv::norm(last.translation - truth.translation), 0.2);
  EXPECT_LT(cv::norm(last.translation - truth.translation), 6);
}

TEST(WheelOdometry, DependsOnTheSeedAloneAndRestsWithTheRobot) {
  const auto drive = [](uint64_t seed, int rests) {
    WheelOdometry wheels(seed);
    wheels.MoveTo({});
    Rigid3 pose;
    for (int i = 0; i <= rests; ++i) pose = wheels.MoveTo(Rigid3::FromPlanar(1, 0, 0));
    return pose;
  };

  EXPECT_EQ(drive(1, 0), drive(1, 10));
  EXPECT_NE(drive(1, 0), drive(2, 0));
}

}  // namespace
}  // namespace wayfix::client::sim
