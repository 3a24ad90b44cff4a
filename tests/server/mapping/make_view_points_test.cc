#include "server/mapping/make_view_points.h"

#include <cmath>

#include <gtest/gtest.h>

#include "server/mapping/synthetic_view.h"
#include "tests/server/pose/room.h"

namespace wayfix {
namespace {

using testing::LookingAt;
using testing::RenderRoom;

const Rigid3 kPose = LookingAt({0, -1.5, 1.4}, {0, 1.5, 0.3});
const View kView = {.id = {6}, .map_from_camera = kPose};

TEST(RenderFrom, AgreesWithWhatTheOtherCameraReallySees) {
  const Rigid3 other = LookingAt({1.5, -0.8, 1.4}, {0, 1.5, 0.3});

  const Frame rendered = RenderFrom(RenderRoom(kPose), other.Inverse() * kPose);

  const Frame truth = RenderRoom(other);
  const cv::Mat known = (rendered.depth_m > 0) & (truth.depth_m > 0);
  const int count = cv::countNonZero(known);
  EXPECT_GT(count, 0.6 * known.total());
  EXPECT_LT(cv::norm(rendered.grey, truth.grey, cv::NORM_L1, known) / count, 6);
  EXPECT_LT(cv::norm(rendered.depth_m, truth.depth_m, cv::NORM_L1, known) / count, 0.01);
}

TEST(ViewPoints, LieOnTheFloorOrTheWallDespiteHolesInTheDepth) {
  Frame frame = RenderRoom(kPose);
  for (int x = 0; x < frame.depth_m.cols; x += 2) frame.depth_m.col(x) = 0;

  const ViewPoints view = MakeViewPoints(kView, frame, ExtractViewFeatures(frame));

  for (const PointSet* set : {&view.seen, &view.orbited}) {
    EXPECT_GT(set->points.size(), 300);
    for (const ViewPoint& point : set->points) {
      const cv::Vec3d in_map = kPose * cv::Vec3d(point.position);
      ASSERT_LT(std::min(std::abs(in_map[2]), std::abs(in_map[1] - 2)), 0.05);
    }
  }
}

TEST(ViewPoints, AreNoneForAViewWithoutKnownDepthOrOfOnePixel) {
  Frame blind = RenderRoom(kPose);
  blind.depth_m = 0.0F;
  const Frame dot = {.grey = cv::Mat1b(1, 1, 9),
                     .depth_m = cv::Mat1f(1, 1, 2.0F),
                     .pinhole = testing::kRoomPinhole.Resized({1, 1})};

  for (const Frame& frame : {blind, dot}) {
    const ViewPoints view = MakeViewPoints(kView, frame, ExtractViewFeatures(frame));
    EXPECT_EQ(view.seen.points.size() + view.orbited.points.size() + view.shades.size(), 0);
  }
}

}  // namespace
}  // namespace wayfix
