#include "common/trajectory.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/median.h"

namespace wayfix {
namespace {

using Seconds = std::chrono::duration<double>;

// In floating point, since the difference of two times may not fit 64 bits.
Seconds Between(Timestamp from, Timestamp to) {
  return std::chrono::duration<long double, std::nano>(to) - from;
}

// Blending quaternions linearly is as good as slerp over the small turn between two samples.
Rigid3 Interpolate(const Rigid3& from, const Rigid3& to, double share) {
  const cv::Vec4d start = from.Quaternion();
  const cv::Vec4d end = to.Quaternion();
  return Rigid3::FromQuaternion((1 - share) * start + std::copysign(share, start.dot(end)) * end,
                                (1 - share) * from.translation + share * to.translation);
}

}  // namespace

Trajectory::Trajectory(std::vector<StampedPose> poses) : poses_(std::move(poses)) {
  std::erase_if(poses_, [](const StampedPose& entry) { return !entry.time || !entry.pose; });
  std::ranges::sort(poses_, {}, &StampedPose::time);
}

Trajectory Trajectory::OfFrames(std::vector<StampedPose> poses) {
  Trajectory trajectory(std::move(poses));
  std::vector<Seconds> steps;
  for (std::size_t i = 1; i < trajectory.poses_.size(); ++i) {
    steps.push_back(Between(*trajectory.poses_[i - 1].time, *trajectory.poses_[i].time));
  }
  if (!steps.empty()) {
    trajectory.longest_gap_ = std::max(trajectory.longest_gap_, 3 * Median(std::move(steps)));
  }
  return trajectory;
}

std::optional<Rigid3> Trajectory::At(Timestamp time) const {
  const auto after = std::ranges::lower_bound(poses_, std::optional(time), {}, &StampedPose::time);
  if (after == poses_.end()) return std::nullopt;
  if (after->time == time) return after->pose;
  if (after == poses_.begin()) return std::nullopt;
  const StampedPose& before = *(after - 1);
  const Seconds gap = Between(*before.time, *after->time);
  if (gap > longest_gap_) return std::nullopt;
  return Interpolate(*before.pose, *after->pose, Between(*before.time, time) / gap);
}

std::optional<Rigid3> Trajectory::After(Timestamp time, double seconds) const {
  constexpr double kLatestS = 9e9;  // Where 64 bits of nanoseconds end.
  if (!(std::abs(Seconds(time).count()) + std::abs(seconds) < kLatestS)) return std::nullopt;
  return At(time + std::chrono::round<std::chrono::microseconds>(Seconds(seconds)));
}

}  // namespace wayfix
