#include "server/engine/streams/trail.h"

#include <numbers>

#include <gmock/gmock.h>

#include "server/engine/streams/robot_board.h"

namespace wayfix {
namespace {

FrameResult Missed(const std::string& reason) {
  FrameResult result{.ticket = {.source = "frame.jpg"}, .reason = reason};
  result.answer.place.status = FrameStatus::kUnknownPlace;
  return result;
}

// A camera without a mount, which looks along the map's y axis.
FrameResult PosedAt(double x_m) {
  FrameResult result;
  result.answer.place.status = FrameStatus::kLocalized;
  result.answer.pose.emplace().map_from_camera = {
      {RotationFromAxisAngle({-std::numbers::pi / 2, 0, 0}), {x_m, 0, 1}}, cv::Matx66d::eye()};
  return result;
}

TEST(Trail, KeepsItsNewestPointsAndAParkedRobotPushesNoneOut) {
  Trail trail;
  for (int x = 0; x < 1500; ++x) trail.Add(PosedAt(x), {});
  for (int i = 0; i < 1500; ++i) trail.Add(PosedAt(1499 + 0.1 * (i % 2)), {});

  const std::vector<TrailPoint> points = trail.LastPoints(5000);
  ASSERT_EQ(points.size(), Trail::kMaxPoints);
  EXPECT_EQ(points.front().position.x, 1500 - Trail::kMaxPoints);
  EXPECT_EQ(points.back().position.x, 1499);
  EXPECT_NEAR(points.back().heading_rad, std::numbers::pi / 2, 1e-6);
  EXPECT_FLOAT_EQ(trail.latest()->position.x, 1499.1F);
}

TEST(Trail, FramesWithoutAFixAreOneLossAndLeaveAGap) {
  Trail trail;
  trail.Add(PosedAt(3), {});
  trail.Add(Missed("first"), {});
  trail.Add(Missed("second"), {});
  EXPECT_FALSE(trail.latest());
  trail.Add(PosedAt(6), {});
  trail.Add(PosedAt(7), {});

  const std::vector<Loss> losses = trail.losses();
  ASSERT_EQ(losses.size(), 1);
  EXPECT_EQ(losses[0].frames, 2);
  EXPECT_EQ(losses[0].reason, "first");
  EXPECT_EQ(losses[0].position, cv::Point2f(3, 0));
  const std::vector<TrailPoint> points = trail.LastPoints(2);
  EXPECT_TRUE(points[0].after_gap);
  EXPECT_FALSE(points[1].after_gap);
}

TEST(Trail, LossesAreBoundedInNumberAndSize) {
  Trail trail;
  for (int i = 0; i < 100; ++i) {
    trail.Add(Missed(std::string(100'000, 'x')), {});
    trail.Add(PosedAt(i), {});
  }

  ASSERT_EQ(trail.losses().size(), Trail::kMaxLosses);
  EXPECT_LT(trail.losses().back().reason.size(), 1000);
}

TEST(Trail, StartsAfreshInAnotherMap) {
  RobotBoard board;
  const auto note = [&](const std::string& map, double x_m) {
    FrameResult result = PosedAt(x_m);
    result.map_name = map;
    result.answer.place.status = FrameStatus::kNoModel;
    board.Note({.map = "first", .also_maps = {"second"}, .robot = "cart"}, result);
    return board.List().front().trail->LastPoints(10).size();
  };

  note("first", 0);
  EXPECT_EQ(note("first", 1), 2);
  EXPECT_EQ(note("second", 2), 1);
}

}  // namespace
}  // namespace wayfix
