#include "server/refresh/track_smoothing.h"

#include <gtest/gtest.h>

namespace wayfix {
namespace {

UncertainPose AlongX(double x_m, double sigma) {
  return {Rigid3::FromPlanar(x_m, 0, 0), sigma * sigma * cv::Matx66d::eye()};
}

// A frame each metre with these standard deviations. The last is a fix 0.8 m and 0.04 rad left.
std::vector<Rigid3> SmoothedWith(std::initializer_list<double> sigmas) {
  std::vector<TrackSample> samples;
  for (const double sigma : sigmas) {
    const UncertainPose pose = AlongX(static_cast<double>(samples.size()), sigma);
    samples.push_back({pose, pose});
  }
  samples.back().corrected = {samples.back().predicted.pose * Rigid3::FromPlanar(0, 0.8, 0.04)};
  return SmoothTrack(samples);
}

void ExpectPose(const Rigid3& pose, double x_m, double y_m, double yaw_rad) {
  EXPECT_LT(cv::norm(pose.translation - cv::Vec3d(x_m, y_m, 0)), 1e-9) << x_m;
  EXPECT_LT(AngleBetween(pose.rotation, Rigid3::FromPlanar(0, 0, yaw_rad).rotation), 1e-4) << x_m;
}

TEST(TrackSmoothing, AFixsCorrectionIsSharedOutAsTheUncertaintyGrew) {
  const std::vector<Rigid3> poses = SmoothedWith({0, 1, 3, 4});

  ExpectPose(poses[0], 0, 0, 0);
  ExpectPose(poses[1], 1, 0.2, 0.01);
  ExpectPose(poses[2], 2, 0.6, 0.03);
  ExpectPose(poses[3], 3, 0.8, 0.04);
}

TEST(TrackSmoothing, NoPoseMovesFurtherThanTheFixDid) {
  // A robot that turns back towards its last fix grows surer of its position.
  const std::vector<Rigid3> poses = SmoothedWith({1, 8, 2});

  ExpectPose(poses[1], 1, 0.8, 0.04);
  ExpectPose(poses[0], 0, 0.1, 0.005);
}

}  // namespace
}  // namespace wayfix
