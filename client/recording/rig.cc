#include "client/recording/rig.h"

#include <cmath>
#include <utility>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace wayfix::client {
namespace {

Pinhole PinholeOf(const cv::Matx34d& projection, cv::Size size) {
  return {size, projection(0, 0), projection(1, 1), projection(0, 2), projection(1, 2)};
}

}  // namespace

bool RigCamera::NeedsRectifying() const {
  return raw.distorts() || raw.pinhole != rectified || rectified_from_raw != cv::Matx33d::eye();
}

Rig Rig::Mono(const Calibration& calibration) {
  return {.left = {.raw = calibration, .rectified = calibration.pinhole}};
}

absl::StatusOr<Rig> Rig::Stereo(const Calibration& left, const Calibration& right,
                                const Rigid3& right_from_left) {
  const cv::Size size = left.pinhole.size;
  if (right.pinhole.size != size || right.lens != left.lens) {
    return InvalidArgument("the two cameras differ in resolution or lens model");
  }
  const cv::Vec3d offset = right_from_left.Inverse().translation;
  if (!(offset[0] > std::hypot(offset[1], offset[2]))) {
    return InvalidArgument(
        "the second camera is at ({:.3f}, {:.3f}, {:.3f}) m; must be to the right", offset[0],
        offset[1], offset[2]);
  }
  Rig rig{.left = {.raw = left}, .right = RigCamera{.raw = right}, .baseline_m = cv::norm(offset)};
  // The pinhole model's rectification settles the rotations, which no lens changes.
  const bool fisheye = left.lens == Lens::kEquidistant;
  cv::Matx34d projection;
  cv::Matx34d right_projection;
  cv::stereoRectify(left.pinhole.Matrix(), fisheye ? std::vector<double>(4) : left.distortion,
                    right.pinhole.Matrix(), fisheye ? std::vector<double>(4) : right.distortion,
                    size, right_from_left.rotation, right_from_left.translation,
                    rig.left.rectified_from_raw, rig.right->rectified_from_raw, projection,
                    right_projection, cv::noArray(), cv::CALIB_ZERO_DISPARITY, /*alpha=*/0);
  rig.left.rectified = rig.right->rectified = PinholeOf(projection, size);
  return rig;
}

Rectifier::Rectifier(RigCamera camera) : camera_(std::move(camera)) {}

absl::StatusOr<cv::Mat> Rectifier::Rectify(const cv::Mat& raw) {
  const cv::Size size = raw.size();
  const cv::Size calibrated = camera_.raw.pinhole.size;
  if (std::abs(size.aspectRatio() / calibrated.aspectRatio() - 1) > 0.02) {
    return InvalidArgument("the image is {}x{}, but the calibration is for {}x{}", size.width,
                           size.height, calibrated.width, calibrated.height);
  }
  if (whole_pixels_.size() != size) {
    const cv::Matx33d from = camera_.raw.pinhole.Resized(size).Matrix();
    const cv::Matx33d to = camera_.rectified.Resized(size).Matrix();
    if (camera_.raw.lens == Lens::kEquidistant) {
      cv::fisheye::initUndistortRectifyMap(from, camera_.raw.distortion, camera_.rectified_from_raw,
                                           to, size, CV_16SC2, whole_pixels_, fractions_);
    } else {
      cv::initUndistortRectifyMap(from, camera_.raw.distortion, camera_.rectified_from_raw, to,
                                  size, CV_16SC2, whole_pixels_, fractions_);
    }
  }
  cv::Mat rectified;
  cv::remap(raw, rectified, whole_pixels_, fractions_, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  return rectified;
}

}  // namespace wayfix::client
