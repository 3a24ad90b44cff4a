#include "client/recording/trajectory.h"

#include <cmath>
#include <cstdint>

#include <absl/strings/numbers.h>

#include "common/status.h"

namespace wayfix::client {

absl::StatusOr<Timestamp> ParseSeconds(const std::string& text) {
  constexpr double kLatest = 9e9;  // Where 64 bits of nanoseconds end.
  double seconds = 0;
  if (!absl::SimpleAtod(text, &seconds) || !(std::abs(seconds) < kLatest)) {
    return InvalidArgument(R"("{}" is not a time in seconds)", text);
  }
  return std::chrono::microseconds(std::llround(seconds * 1e6));
}

absl::StatusOr<Timestamp> ParseNanoseconds(const std::string& text) {
  std::int64_t nanoseconds = 0;
  if (!absl::SimpleAtoi(text, &nanoseconds) || nanoseconds < 0) {
    return InvalidArgument(R"("{}" is not a time in whole nanoseconds)", text);
  }
  return Timestamp(nanoseconds);
}

absl::StatusOr<Rigid3> PoseFromMatrix(const std::vector<double>& numbers) {
  if (numbers.size() != 12 && numbers.size() != 16) {
    return InvalidArgument("the transform has {} numbers; must have 12 or 16", numbers.size());
  }
  const cv::Matx34d matrix(numbers.data());
  Rigid3 pose{matrix.get_minor<3, 3>(0, 0), {matrix(0, 3), matrix(1, 3), matrix(2, 3)}};
  const double skew = cv::norm(pose.rotation * pose.rotation.t() - cv::Matx33d::eye());
  if (!(skew < 0.01) || cv::determinant(pose.rotation) < 0) {
    return InvalidArgument("the first three columns are not a rotation");
  }
  return pose;
}

std::string FormatTumPose(Timestamp time, const Rigid3& pose) {
  const cv::Vec3d& p = pose.translation;
  const cv::Vec4d q = pose.Quaternion();
  return fmt::format("{:.6f} {:.6f} {:.6f} {:.6f} {:.6f} {:.6f} {:.6f} {:.6f}\n",
                     std::chrono::duration<double>(time).count(), p[0], p[1], p[2], q[0], q[1],
                     q[2], q[3]);
}

}  // namespace wayfix::client
