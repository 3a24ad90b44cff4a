#include "server/structure/view_points.h"

#include <cmath>

#include "server/pose/shading.h"
#include "server/pose/synthetic_view.h"
#include "tests/server/pose/room.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using testing::FailsWith;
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

  const ViewPoints view = ViewPoints::FromView(kView, frame);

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
    ASSERT_OK_AND_ASSIGN(const ViewPoints view,
                         ViewPoints::Parse(ViewPoints::FromView(kView, frame).Serialize()));
    EXPECT_EQ(view.seen.points.size() + view.orbited.points.size() + view.shades.size(), 0);
  }
}

TEST(ViewPoints, SurviveStorageAndNoticeACut) {
  const ViewPoints view = ViewPoints::FromView(kView, RenderRoom(kPose));
  const std::string bytes = view.Serialize();

  ASSERT_OK_AND_ASSIGN(const ViewPoints parsed, ViewPoints::Parse(bytes));

  EXPECT_EQ(parsed.orbited.descriptors, view.orbited.descriptors);
  EXPECT_EQ(parsed.Serialize(), bytes);
  EXPECT_TRUE(FailsWith(ViewPoints::Parse(bytes.substr(0, bytes.size() - 1)), "header says"));
  EXPECT_TRUE(FailsWith(ViewPoints::Parse(""), "take 0 bytes"));
  EXPECT_TRUE(FailsWith(ViewPoints::Parse(std::string(12, '\xff')), "take 12 bytes"));
}

TEST(ShadeComparison, IsHighAtTheTruePoseInAnyExposureAndLowBesideIt) {
  const ViewPoints view = ViewPoints::FromView(kView, RenderRoom(kPose));
  const Rigid3 truth = LookingAt({0.6, -1.2, 1.3}, {0, 1.5, 0.4});
  const auto correlation = [&](const Rigid3& pose) {
    ShadeComparison comparison(ShadeImage(RenderRoom(truth).grey / 3), testing::kRoomPinhole);
    comparison.Add(view.shades, pose.Inverse() * kPose);
    return comparison.Correlation();
  };

  EXPECT_GT(correlation(truth), 0.75);
  EXPECT_LT(correlation(Rigid3{.translation = {0.8, 0, 0.4}} * truth), 0.3);
  EXPECT_EQ(correlation(LookingAt({0, -3, 1}, {0, -9, 1})), 0);
}

}  // namespace
}  // namespace wayfix
