#include "server/refresh/focal_check.h"

#include <vector>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

Pinhole WithFocal(double focal_px) { return {{320, 240}, focal_px, focal_px, 160, 120}; }

// What a camera at the origin, with a focal length of 200, sees of a grid at each of the depths.
std::vector<PointMatch> GridsAt(std::initializer_list<double> depths_m) {
  std::vector<PointMatch> matches;
  for (const double z : depths_m) {
    for (const double x : {-1, 0, 1}) {
      for (const double y : {-1, 0, 1})
        matches.push_back({WithFocal(200).Project({x, y, z}), {x, y, z}});
    }
  }
  return matches;
}

FocalCheck AfterPoses(int count, double claimed_px, const Rigid3& map_from_camera = {}) {
  FocalCheck check;
  for (int i = 0; i < count; ++i)
    check.Add(WithFocal(claimed_px), map_from_camera, GridsAt({2, 3, 6}));
  return check;
}

TEST(FocalCheck, TheRightFocalLengthPassesAtTheFifthPose) {
  EXPECT_FALSE(AfterPoses(4, 200).passed());
  EXPECT_TRUE(AfterPoses(5, 200).passed());
  EXPECT_NEAR(AfterPoses(5, 200).error(), 0, 1e-6);
}

TEST(FocalCheck, MeasuresTheShareByWhichTheFocalLengthShouldGrow) {
  EXPECT_NEAR(AfterPoses(5, 160).error(), 0.25, 1e-5);
  EXPECT_NEAR(AfterPoses(5, 250).error(), -0.2, 1e-5);
  EXPECT_FALSE(AfterPoses(5, 160).passed());
  EXPECT_TRUE(AfterPoses(5, 196).passed());
}

TEST(FocalCheck, APoseThatHasSteppedBackToFitDoesNotHideTheError) {
  // At 3 m, a tenth more focal length and 0.3 m more distance give the same picture.
  const FocalCheck check = AfterPoses(5, 220, {.translation = {0, 0, -0.3}});

  EXPECT_NEAR(check.error(), 200.0 / 220 - 1, 0.03);
  EXPECT_FALSE(check.passed());
}

TEST(FocalCheck, AFlatWallAheadSaysNothingEitherWay) {
  FocalCheck check;
  for (int i = 0; i < 5; ++i)
    check.Add(WithFocal(220), {.translation = {0, 0, -0.3}}, GridsAt({3}));

  EXPECT_FALSE(check.settled());
  EXPECT_FALSE(check.passed());
}

}  // namespace
}  // namespace wayfix
