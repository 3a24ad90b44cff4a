#include "server/refresh/focal_check.h"

#include <algorithm>
#include <cmath>

namespace wayfix {
namespace {

constexpr int kLeastPoses = 5;

}  // namespace

// One Gauss-Newton step in the pose and the focal length, with the pose eliminated.
void FocalCheck::Add(const Pinhole& pinhole, const Rigid3& map_from_camera,
                     std::span<const PointMatch> inliers) {
  constexpr double kKeptShare = 0.98;  // So about fifty poses count.
  const Rigid3 camera_from_map = map_from_camera.Inverse();
  cv::Matx66d pose_information;
  cv::Vec6d coupling;
  cv::Vec6d pose_gradient;
  double information = 0;
  double gradient = 0;
  const auto add = [&](const cv::Vec6d& by_pose, double projected, double seen) {
    pose_information += by_pose * by_pose.t();
    coupling += by_pose * projected;
    pose_gradient += by_pose * (seen - projected);
    information += projected * projected;
    gradient += projected * (seen - projected);
  };
  for (const PointMatch& match : inliers) {
    const cv::Vec3d point = camera_from_map * match.point;
    if (point[2] <= 0) continue;
    const double w = 1 / point[2];
    const double x = point[0] * w;
    const double y = point[1] * w;
    add({w, 0, -x * w, -x * y, 1 + x * x, -y}, x, (match.pixel.x - pinhole.cx) / pinhole.fx);
    add({0, w, -y * w, -1 - y * y, x * y, x}, y, (match.pixel.y - pinhole.cy) / pinhole.fy);
  }
  const cv::Vec6d absorbed = pose_information.solve(coupling, cv::DECOMP_SVD);
  information_ = kKeptShare * information_ + information - absorbed.dot(coupling);
  gradient_ = kKeptShare * gradient_ + gradient - absorbed.dot(pose_gradient);
  poses_ = std::min(poses_ + 1, kLeastPoses);
}

bool FocalCheck::settled() const {
  constexpr double kKeypointSigmaRad = 0.004;  // About a pixel.
  constexpr double kMostSigma = 0.01;
  return poses_ >= kLeastPoses && information_ >= std::pow(kKeypointSigmaRad / kMostSigma, 2);
}

bool FocalCheck::passed() const {
  // This much moves a pose by 10 cm in a scene that is 3 m away.
  constexpr double kMostError = 0.033;
  return settled() && std::abs(error()) <= kMostError;
}

}  // namespace wayfix
