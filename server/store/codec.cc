#include "server/store/codec.h"

#include <algorithm>

namespace wayfix {

std::string SerializeNumber(std::uint64_t value) {
  storage::Number number;
  number.set_value(value);
  return number.SerializeAsString();
}

absl::StatusOr<std::uint64_t> ParseNumber(std::string_view key, std::string_view value) {
  ASSIGN_OR_RETURN(const auto number, Parse<storage::Number>(key, value));
  return number.value();
}

storage::Pose ToStored(const Rigid3& pose) {
  storage::Pose stored;
  stored.mutable_rotation()->Assign(std::begin(pose.rotation.val), std::end(pose.rotation.val));
  stored.mutable_translation()->Assign(std::begin(pose.translation.val),
                                       std::end(pose.translation.val));
  return stored;
}

absl::StatusOr<Rigid3> FromStored(std::string_view key, const storage::Pose& pose) {
  if (pose.rotation_size() == 9 && pose.translation_size() == 3) {
    Rigid3 value{cv::Matx33d(pose.rotation().data()), cv::Vec3d(pose.translation().data())};
    const double skew = cv::norm(value.rotation.t() * value.rotation - cv::Matx33d::eye());
    if (skew < 1e-3 && cv::norm(value.translation) < 1e12) return value;
  }
  return Damaged(key, "its pose is not a rigid transform");
}

}  // namespace wayfix
