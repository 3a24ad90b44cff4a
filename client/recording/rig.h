#pragma once

#include <optional>

#include <absl/status/statusor.h>

#include "common/camera.h"

namespace wayfix::client {

// One camera as calibrated, and what rectification makes of it.
struct RigCamera {
  Calibration raw;
  cv::Matx33d rectified_from_raw = cv::Matx33d::eye();
  Pinhole rectified;

  // Whether raw images are not already rectified ones.
  bool NeedsRectifying() const;
};

// A camera, or a pair side by side.
struct Rig {
  RigCamera left;
  std::optional<RigCamera> right;
  double baseline_m = 0;  // 0 if unknown.

  static Rig Mono(const Calibration& calibration);
  // Rectifies a pair so that its images have no empty margins.
  static absl::StatusOr<Rig> Stereo(const Calibration& left, const Calibration& right,
                                    const Rigid3& right_from_left);
};

// Turns one camera's raw images into rectified ones, of the same size.
class Rectifier {
 public:
  explicit Rectifier(RigCamera camera);

  absl::StatusOr<cv::Mat> Rectify(const cv::Mat& raw);

 private:
  RigCamera camera_;
  cv::Mat whole_pixels_;  // cv::remap's tables, for the size of the last image.
  cv::Mat fractions_;
};

}  // namespace wayfix::client
