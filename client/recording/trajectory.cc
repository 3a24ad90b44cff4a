#include "client/recording/trajectory.h"

#include <cmath>
#include <cstdint>

#include <absl/strings/numbers.h>

#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

absl::StatusOr<Rigid3> PoseFromQuaternion(const cv::Vec4d& xyzw, const cv::Vec3d& position) {
  if (const double length = cv::norm(xyzw); std::abs(length - 1) > 0.1) {
    return InvalidArgument("the quaternion's length is {:.3g}; must be 1", length);
  }
  return Rigid3::FromQuaternion(xyzw, position);
}

absl::StatusOr<StampedPose> ParseTumOrKitti(const Row& row, const std::vector<double>& n) {
  StampedPose stamped;
  if (n.size() == 12) {
    ASSIGN_OR_RETURN(stamped.pose, PoseFromMatrix(n));
    return stamped;
  }
  if (n.size() != 1 && n.size() != 8) {
    return InvalidArgument(R"(it has {} numbers; must be "time x y z qx qy qz qw")", n.size());
  }
  ASSIGN_OR_RETURN(stamped.time, ParseSeconds(row.cells[0]));
  if (n.size() == 1) return stamped;
  ASSIGN_OR_RETURN(stamped.pose, PoseFromQuaternion({n[4], n[5], n[6], n[7]}, {n[1], n[2], n[3]}));
  return stamped;
}

absl::StatusOr<StampedPose> ParseEuroc(const Row& row, const std::vector<double>& n) {
  if (n.size() < 8) return InvalidArgument("it has {} numbers; must have at least 8", n.size());
  StampedPose stamped;
  ASSIGN_OR_RETURN(stamped.time, ParseNanoseconds(row.cells[0]));
  ASSIGN_OR_RETURN(stamped.pose, PoseFromQuaternion({n[5], n[6], n[7], n[4]}, {n[1], n[2], n[3]}));
  return stamped;
}

absl::StatusOr<std::vector<StampedPose>> ParseLines(std::string_view text,
                                                    decltype(&ParseEuroc) parse_line) {
  std::vector<StampedPose> poses;
  for (const Row& row : SplitFields(text)) {
    ASSIGN_OR_RETURN(const std::vector<double> numbers, ParseNumbers(row));
    const absl::StatusOr<StampedPose> pose = parse_line(row, numbers);
    RETURN_IF_ERROR(WithContext(pose.status(), fmt::format("line {}", row.number)));
    poses.push_back(*pose);
  }
  return poses;
}

}  // namespace

absl::StatusOr<std::vector<StampedPose>> ParsePoses(std::string_view text) {
  return ParseLines(text, ParseTumOrKitti);
}

absl::StatusOr<std::vector<StampedPose>> ParseEurocPoses(std::string_view text) {
  return ParseLines(text, ParseEuroc);
}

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
