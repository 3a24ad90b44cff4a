#include "server/refresh/track_smoothing.h"

#include <cmath>

namespace wayfix {
namespace {

// Where the position and the rotation begin in a covariance.
constexpr int kPositionBlock = 0;
constexpr int kRotationBlock = 3;

// σ(earlier) / σ(later), and at most 1.
double SigmaRatio(const UncertainPose& earlier, const UncertainPose& later, int block) {
  const double before = cv::trace(earlier.covariance.get_minor<3, 3>(block, block));
  const double after = cv::trace(later.covariance.get_minor<3, 3>(block, block));
  return before < after ? std::sqrt(before / after) : 1;
}

// As an axis and an angle, which is a few degrees at most.
cv::Vec3d SmallTurn(const cv::Matx33d& from, const cv::Matx33d& to) {
  const cv::Vec4d xyzw = Rigid3{to * from.t()}.Quaternion();
  return 2 * cv::Vec3d(xyzw[0], xyzw[1], xyzw[2]);
}

}  // namespace

std::vector<Rigid3> SmoothTrack(std::span<const TrackSample> samples) {
  if (samples.empty()) return {};
  std::vector<Rigid3> poses(samples.size(), samples.back().corrected.pose);
  for (int i = static_cast<int>(samples.size()) - 2; i >= 0; --i) {
    const UncertainPose& own = samples[i].corrected;
    const UncertainPose& next = samples[i + 1].predicted;
    const cv::Vec3d shift =
        SigmaRatio(own, next, kPositionBlock) * (poses[i + 1].translation - next.pose.translation);
    const cv::Vec3d turn = SigmaRatio(own, next, kRotationBlock) *
                           SmallTurn(next.pose.rotation, poses[i + 1].rotation);
    poses[i] = {RotationFromAxisAngle(turn) * own.pose.rotation, own.pose.translation + shift};
  }
  return poses;
}

}  // namespace wayfix
