#include "common/pose_convention.h"

namespace wayfix {
namespace {

cv::Matx33d FromOptical(PoseConvention::Axes axes) {
  switch (axes) {
    case PoseConvention::Axes::kBody:
      return {0, 0, 1, -1, 0, 0, 0, -1, 0};
    case PoseConvention::Axes::kOpenGl:
      return {1, 0, 0, 0, -1, 0, 0, 0, -1};
    case PoseConvention::Axes::kAircraft:
      return {0, 0, 1, 1, 0, 0, 0, 1, 0};
    case PoseConvention::Axes::kOptical:
      break;
  }
  return cv::Matx33d::eye();
}

}  // namespace

Rigid3 PoseConvention::ToMapFromCamera(Rigid3 read) const {
  if (w_first) {
    const cv::Vec4d wxyz = read.Quaternion();
    read = Rigid3::FromQuaternion({wxyz[1], wxyz[2], wxyz[3], wxyz[0]}, read.translation);
  }
  if (inverted == Inverted::kPose) read = read.Inverse();
  if (inverted == Inverted::kRotation) read.rotation = read.rotation.t();
  if (axes != Axes::kOptical) read.rotation = read.rotation * FromOptical(axes);
  return read;
}

}  // namespace wayfix
