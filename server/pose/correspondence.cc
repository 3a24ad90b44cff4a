#include "server/pose/correspondence.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace wayfix {
namespace {

// Wide enough for the foreshortening that SIFT itself survives.
constexpr double kMaxScaleRatio = 1.6;
constexpr double kMaxTurnRad = 0.6;

// A coarse keypoint is placed less exactly, and a blurred frame has no others.
constexpr double kTolerancePerScale = 0.75;

constexpr float kSpotPx = 6;

}  // namespace

ExpectedShape::ExpectedShape(const Pinhole& pinhole, const cv::Vec3d& position,
                             const cv::Vec3d& axis) {
  const cv::Point2d step = pinhole.Project(position + axis) - pinhole.Project(position);
  // Features are round in every image, so the scale ignores the axis's foreshortening.
  scale_ = cv::norm(axis) * pinhole.fx / position[2];
  angle_ = cv::fastAtan2(step.y, step.x) * std::numbers::pi / 180;
}

bool ExpectedShape::Resembles(const Keypoint& keypoint) const {
  if (scale_ == 0) return true;
  const double turn = std::abs(keypoint.angle - angle_);
  return std::min(turn, 2 * std::numbers::pi - turn) < kMaxTurnRad &&
         keypoint.scale < kMaxScaleRatio * scale_ && scale_ < kMaxScaleRatio * keypoint.scale;
}

std::vector<Correspondence> FindInliers(std::span<const Correspondence> correspondences,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map,
                                        double tolerance_px) {
  std::vector<Correspondence> inliers;
  for (const Correspondence& match : correspondences) {
    const cv::Vec3d position = camera_from_map * match.point.position;
    if (position[2] < kMinDepthM) continue;
    const cv::Point2d error = pinhole.Project(position) - cv::Point2d(match.keypoint.position);
    const double reach = tolerance_px + kTolerancePerScale * match.keypoint.scale;
    if (error.dot(error) < reach * reach &&
        ExpectedShape(pinhole, position, camera_from_map.rotation * match.point.axis)
            .Resembles(match.keypoint)) {
      inliers.push_back(match);
    }
  }
  return inliers;
}

int CountSpots(std::span<const Correspondence> correspondences) {
  std::vector<std::pair<int, int>> spots;
  spots.reserve(correspondences.size());
  for (const Correspondence& match : correspondences) {
    const cv::Point2f& pixel = match.keypoint.position;
    spots.emplace_back(cvFloor(pixel.x / kSpotPx), cvFloor(pixel.y / kSpotPx));
  }
  std::ranges::sort(spots);
  return static_cast<int>(std::ranges::unique(spots).begin() - spots.begin());
}

}  // namespace wayfix
