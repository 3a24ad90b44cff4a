// Pairs of views that are matched by their pictures alone, so that they can judge the poses.
#pragma once

#include <span>
#include <vector>

#include "server/mapping/view_features.h"

namespace wayfix {

// A point seen in two views, on each one's image plane at z = 1.
struct SharedPoint {
  cv::Vec2d first;
  cv::Vec2d second;
  double depth_m = 0;  // In the first view; 0 if unknown.
};

struct CheckPair {
  const View* first = nullptr;
  const View* second = nullptr;
  std::vector<SharedPoint> points;
  double motion_rad = 0;  // How far the median point moves between the pictures.
};

// The unit vector towards a point of the image plane, were the focal length `focal_scale` times
// what the calibration says.
inline cv::Vec3d RayThrough(const cv::Vec2d& point, double focal_scale = 1) {
  const cv::Vec3d ray(point[0], point[1], focal_scale);
  return ray * (1 / std::sqrt(ray.dot(ray)));
}

inline constexpr std::size_t kCheckPairs = 32;

// Up to kCheckPairs from all along a pass of calibrated views, with as much image motion as
// matching allows. None if the pictures are plain or still.
absl::StatusOr<std::vector<CheckPair>> SampleCheckPairs(std::span<const View* const> pass,
                                                        const FeatureReader& features);

}  // namespace wayfix
