#include "server/mapping/make_view_points.h"
#include "server/pose/shading.h"
#include "tests/server/pose/room.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using testing::LookingAt;
using testing::RenderRoom;

const Rigid3 kPose = LookingAt({0, -1.5, 1.4}, {0, 1.5, 0.3});
const View kView = {.id = {6}, .map_from_camera = kPose};

TEST(ShadeComparison, IsHighAtTheTruePoseInAnyExposureAndLowBesideIt) {
  const Frame frame = RenderRoom(kPose);
  const ViewPoints view = MakeViewPoints(kView, frame, ExtractViewFeatures(frame));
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
