#pragma once

#include <span>
#include <vector>

#include "common/camera.h"
#include "server/map/features.h"

namespace wayfix {

// A view's point, in the map.
struct MapPoint {
  cv::Vec3d position;
  cv::Vec3d axis;  // As ViewPoint's. Zero for a landmark's point, whose shape is not known.
  cv::Vec3d ray;   // From the camera that measured it; zero if not known.
};

// A guess that a keypoint of the frame shows a point of the map.
struct Correspondence {
  Keypoint keypoint;
  MapPoint point;
  float doubt = 0;  // The ratio test's ratio, if it was matched by looks.
};

// The scale and angle that a point would have in a camera's image.
class ExpectedShape {
 public:
  // `position` and `axis` are in the camera's frame, and the point is in front of it.
  ExpectedShape(const Pinhole& pinhole, const cv::Vec3d& position, const cv::Vec3d& axis);

  // Whether the keypoint has about the scale and angle to be expected.
  bool Resembles(const Keypoint& keypoint) const;

 private:
  double scale_;
  double angle_;
};

// Nearer than this, a point is behind the camera or inside it.
inline constexpr double kMinDepthM = 0.05;

// The correspondences that a pose explains: within `tolerance_px` (more for coarse keypoints), and
// alike in scale and angle.
std::vector<Correspondence> FindInliers(std::span<const Correspondence> correspondences,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map,
                                        double tolerance_px);

// Several views may match one keypoint, and one corner may give several keypoints. This counts
// the separate spots of the frame, which is the evidence.
int CountSpots(std::span<const Correspondence> correspondences);

}  // namespace wayfix
