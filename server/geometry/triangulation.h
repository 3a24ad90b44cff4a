#pragma once

#include <span>

#include "common/geometry.h"

namespace wayfix {

// One camera's measurement of a point.
struct Ray {
  Rigid3 map_from_camera;
  cv::Vec2d slope;   // x / z and y / z in the camera.
  double sigma = 0;  // Of each slope: pixels over the focal length. Positive.
  // 1 / z from a range sensor, and its standard deviation; 0 without one.
  double inverse_depth = 0;
  double inverse_depth_sigma = 0;
};

// The point `origin + direction / inverse_range`. In this form a point at infinity is like any
// other, and its error is close to Gaussian even with little parallax.
struct InverseRangePoint {
  cv::Vec3d origin;
  cv::Vec3d direction;       // Of unit length.
  double inverse_range = 0;  // In 1/m. Noise can make that of a far point negative.
  double inverse_range_sigma = 0;

  // Its position in the camera, times `inverse_range`.
  cv::Vec3d ScaledIn(const Rigid3& map_from_camera) const {
    return map_from_camera.rotation.t() *
           (direction + inverse_range * (origin - map_from_camera.translation));
  }
};

// Its columns are two unit vectors at right angles to each other and to the unit `direction`.
cv::Matx32d TangentBasis(const cv::Vec3d& direction);

// The point that best fits one or more rays, under a Cauchy loss whose scale is `loss_sigmas`
// standard deviations. Its origin is the camera of the middle ray.
InverseRangePoint Triangulate(std::span<const Ray> rays, double loss_sigmas);

// How far from the ray the point appears, in standard deviations. Infinite behind the camera.
double ReprojectionSigmas(const InverseRangePoint& point, const Ray& ray);

}  // namespace wayfix
