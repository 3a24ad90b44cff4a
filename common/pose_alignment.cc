#include "common/pose_alignment.h"

namespace wayfix {

Rigid3 AlignFrames(std::span<const PoseInTwoFrames> poses) {
  // An error of rotation counts as what it would move a point this far from the camera.
  constexpr double kLeverM = 1;
  cv::Vec3d new_centre;
  cv::Vec3d old_centre;
  for (const auto& [in_new, in_old] : poses) {
    new_centre += in_new.translation / static_cast<double>(poses.size());
    old_centre += in_old.translation / static_cast<double>(poses.size());
  }
  cv::Matx33d correlation;
  for (const auto& [in_new, in_old] : poses) {
    correlation += (in_new.translation - new_centre) * (in_old.translation - old_centre).t() +
                   kLeverM * kLeverM / 2 * (in_new.rotation * in_old.rotation.t());
  }
  cv::Matx31d singular_values;
  cv::Matx33d u;
  cv::Matx33d vt;
  cv::SVD::compute(correlation, singular_values, u, vt);
  const cv::Matx33d rotation = u * cv::Matx33d::diag({1, 1, cv::determinant(u * vt)}) * vt;
  return {rotation, new_centre - rotation * old_centre};
}

}  // namespace wayfix
