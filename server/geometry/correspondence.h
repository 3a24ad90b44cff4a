// A keypoint paired with a point in space, and how well a pose explains the pair.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "common/camera.h"
#include "server/map/features.h"

namespace wayfix {

// Nearer than this, a point is behind the camera or inside it.
inline constexpr double kMinDepthM = 0.05;

// The point in space that a keypoint shows, in metres.
struct MapPoint {
  cv::Vec3d position;
  // Along the keypoint's angle, and as long as its scale. Zero if the shape is not known.
  cv::Vec3d axis;
  // One standard deviation of the error in its range, along the ray that measured it.
  cv::Vec3d range_error;
};

// A guess that a keypoint of the frame shows a point.
struct Correspondence {
  Keypoint keypoint;
  MapPoint point;
  int feature = -1;  // The keypoint's index in its frame, if it has one.
  float doubt = 0;   // Orders matches: the lower, the likelier.
  float weight = 1;  // How many ordinary matches it counts as in RefinePose.
};

// The standard deviation of a keypoint's position along each axis, in pixels. A coarse keypoint is
// placed less exactly, and a blurred frame has no others.
inline double PixelSigma(const Keypoint& keypoint) {
  constexpr double kFinestPx = 1;
  constexpr double kPerScale = 0.25;
  return kFinestPx + kPerScale * keypoint.scale;
}

// A point as a camera would see it.
class Projection {
 public:
  // None for a point that is not in front of the camera.
  static std::optional<Projection> Of(const MapPoint& point, const Pinhole& pinhole,
                                      const Rigid3& camera_from_map);

  const cv::Vec3d& in_camera() const { return in_camera_; }
  const cv::Point2d& pixel() const { return pixel_; }
  // How far the point's range error moves it in the picture. It grows with the parallax between
  // the camera that measured the point and this one.
  const cv::Vec2d& slip() const { return slip_; }

  // The inverse of the covariance sigma^2 I + slip slip^T of the keypoint's offset from `pixel`.
  cv::Matx22d Information(const Keypoint& keypoint) const;

  // The square of that offset, in standard deviations.
  double SquaredError(const Keypoint& keypoint) const;

  // Whether the keypoint has about the scale and angle to be expected; true if they are not known.
  bool Resembles(const Keypoint& keypoint) const {
    // Wide enough for the foreshortening that SIFT itself survives.
    constexpr float kMaxScaleRatio = 1.6F;
    constexpr float kMaxTurns = 35.0F / 360;
    if (scale_ == 0) return true;
    if (keypoint.scale >= kMaxScaleRatio * scale_ || scale_ >= kMaxScaleRatio * keypoint.scale)
      return false;
    const float turns = keypoint.angle * (std::numbers::inv_pi_v<float> / 2) -
                        cv::fastAtan2(heading_[1], heading_[0]) / 360;
    return std::abs(turns - cvRound(turns)) < kMaxTurns;
  }

 private:
  cv::Vec3d in_camera_;
  cv::Point2d pixel_;
  cv::Vec2d slip_;
  cv::Vec2f heading_;  // Along the keypoint's angle.
  float scale_ = 0;
};

// Whether the pose puts the point within `sigmas` of the keypoint, and alike in scale and angle.
bool Explains(const Rigid3& camera_from_map, const Pinhole& pinhole, const Correspondence& match,
              double sigmas);

// Those that the pose Explains, in their order.
std::vector<Correspondence> FindInliers(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map,
                                        double sigmas);

// One corner may give several keypoints. This counts the separate spots of the frame.
int CountSpots(std::span<const Correspondence> matches);

}  // namespace wayfix
