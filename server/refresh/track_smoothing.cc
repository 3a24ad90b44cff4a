#include "server/refresh/track_smoothing.h"

namespace wayfix {
namespace {

// In the order of UncertainPose's covariance. The turn is a few degrees at most.
cv::Vec6d Difference(const Rigid3& to, const Rigid3& from) {
  const cv::Vec3d shift = to.translation - from.translation;
  const cv::Vec4d turn = 2 * Rigid3{to.rotation * from.rotation.t()}.Quaternion();
  return {shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]};
}

// How an error of a pose shows after the robot has moved by `shift`.
cv::Matx66d Transition(const cv::Vec3d& shift) {
  cv::Matx66d transition = cv::Matx66d::eye();
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    transition(axis, 3 + next) = shift[last];
    transition(axis, 3 + last) = -shift[next];
  }
  return transition;
}

}  // namespace

std::vector<Rigid3> SmoothTrack(std::span<const TrackSample> samples) {
  if (samples.empty()) return {};
  std::vector<Rigid3> poses(samples.size(), samples.back().corrected.pose);
  for (int i = static_cast<int>(samples.size()) - 2; i >= 0; --i) {
    const auto& [pose, covariance] = samples[i].corrected;
    const UncertainPose& next = samples[i + 1].predicted;
    const cv::Vec6d error =
        covariance * Transition(next.pose.translation - pose.translation).t() *
        next.covariance.solve(Difference(poses[i + 1], next.pose), cv::DECOMP_SVD);
    poses[i] = {RotationFromAxisAngle({error[3], error[4], error[5]}) * pose.rotation,
                pose.translation + cv::Vec3d(error[0], error[1], error[2])};
  }
  return poses;
}

}  // namespace wayfix
