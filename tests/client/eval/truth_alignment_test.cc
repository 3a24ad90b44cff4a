#include "client/eval/truth_alignment.h"

#include <vector>

#include <gtest/gtest.h>

namespace wayfix::client {
namespace {

Rigid3 MapFromTruth() { return {RotationFromAxisAngle({0.4, -1, 2}), {5, -3, 1}}; }

// Thirty poses a metre apart along a straight corridor, each `stretch` times too far.
std::vector<PosePair> Corridor(double stretch) {
  std::vector<PosePair> pairs;
  pairs.reserve(30);
  for (int i = 0; i < 30; ++i) {
    pairs.push_back(
        {MapFromTruth() * Rigid3::FromPlanar(stretch * i, 0, 0), Rigid3::FromPlanar(i, 0, 0)});
  }
  return pairs;
}

TEST(AlignTruth, FindsTheFrameAlongAStraightLineDespiteWrongPoses) {
  std::vector<PosePair> pairs = Corridor(1);
  for (int i = 0; i < 10; ++i) {
    pairs[i].map_from_camera = pairs[i].map_from_camera * Rigid3::FromPlanar(0, 12, 3);
  }

  const Rigid3 found = AlignTruth(pairs).value_or(Rigid3());

  EXPECT_LT(cv::norm(found.translation - MapFromTruth().translation), 1e-6);
  EXPECT_LT(AngleBetween(found.rotation, MapFromTruth().rotation), 1e-6);
}

TEST(AlignTruth, LeavesAnErrorOfScaleToBeSeen) {
  const std::vector<PosePair> pairs = Corridor(1.1);

  const Rigid3 first = AlignTruth(pairs).value_or(Rigid3()) * pairs[0].truth_from_camera;

  EXPECT_NEAR(cv::norm(first.translation - pairs[0].map_from_camera.translation), 1.45, 1e-6);
}

TEST(AlignTruth, NeedsThreePoses) { EXPECT_FALSE(AlignTruth(std::vector<PosePair>(2))); }

}  // namespace
}  // namespace wayfix::client
