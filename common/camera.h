#pragma once

#include <optional>
#include <vector>

#include <absl/status/status.h>

#include "common/geometry.h"

namespace wayfix {

// An ideal camera in the optical frame: x right, y down, z forward. Whole-numbered coordinates are
// pixel centres, as in OpenCV and ROS.
struct Pinhole {
  cv::Size size;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;

  // The same camera after its image is resized.
  Pinhole Resized(cv::Size new_size) const;

  cv::Matx33d Matrix() const { return {fx, 0, cx, 0, fy, cy, 0, 0, 1}; }
  cv::Point2d Project(const cv::Vec3d& point) const {
    return {fx * point[0] / point[2] + cx, fy * point[1] / point[2] + cy};
  }
  cv::Vec3d Lift(cv::Point2d pixel, double depth_m) const {
    return {(pixel.x - cx) / fx * depth_m, (pixel.y - cy) / fy * depth_m, depth_m};
  }
  bool operator==(const Pinhole&) const = default;
};

enum class Lens {
  kRadialTangential,  // OpenCV's k1, k2, p1, p2[, k3[, k4, k5, k6]].
  kEquidistant,       // Fisheye: k1 to k4.
};

struct Calibration {
  Pinhole pinhole;
  Lens lens = Lens::kRadialTangential;
  std::vector<double> distortion;  // Empty for rectified images.
  double baseline_m = 0;           // To the right camera of a rectified pair; 0 without one.

  absl::Status Validate() const;
  bool distorts() const;
};

// One of a robot's cameras. Places and landmarks work with nothing known about it.
struct Camera {
  std::optional<Calibration> calibration;
  std::optional<Rigid3> base_from_camera;
};

}  // namespace wayfix
