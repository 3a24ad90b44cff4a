#include "server/geometry/correspondence.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wayfix {

std::optional<Projection> Projection::Of(const MapPoint& point, const Pinhole& pinhole,
                                         const Rigid3& camera_from_map) {
  const cv::Vec3d p = camera_from_map * point.position;
  if (!(p[2] >= kMinDepthM)) return std::nullopt;
  const double per_metre = 1 / p[2];
  const auto in_picture = [&](const cv::Vec3d& small_step) {
    const cv::Vec3d step = camera_from_map.rotation * small_step * per_metre;
    return cv::Vec2d(pinhole.fx * (step[0] - p[0] * per_metre * step[2]),
                     pinhole.fy * (step[1] - p[1] * per_metre * step[2]));
  };
  Projection projection;
  projection.in_camera_ = p;
  projection.pixel_ = pinhole.Project(p);
  projection.slip_ = in_picture(point.range_error);
  projection.heading_ = in_picture(point.axis);
  // Features are round in every image, so the scale ignores the axis's foreshortening.
  projection.scale_ = std::sqrt(point.axis.dot(point.axis)) * pinhole.fx * per_metre;
  return projection;
}

cv::Matx22d Projection::Information(const Keypoint& keypoint) const {
  const double sigma = PixelSigma(keypoint);
  const double variance = sigma * sigma;
  // By the Sherman-Morrison formula.
  return (cv::Matx22d::eye() - slip_ * slip_.t() * (1 / (variance + slip_.dot(slip_)))) *
         (1 / variance);
}

double Projection::SquaredError(const Keypoint& keypoint) const {
  const cv::Vec2d offset = pixel_ - cv::Point2d(keypoint.position);
  const double variance = std::pow(PixelSigma(keypoint), 2);
  return (offset.dot(offset) - std::pow(offset.dot(slip_), 2) / (variance + slip_.dot(slip_))) /
         variance;
}

bool Explains(const Rigid3& camera_from_map, const Pinhole& pinhole, const Correspondence& match,
              double sigmas) {
  const std::optional<Projection> seen = Projection::Of(match.point, pinhole, camera_from_map);
  return seen && seen->SquaredError(match.keypoint) < sigmas * sigmas &&
         seen->Resembles(match.keypoint);
}

std::vector<Correspondence> FindInliers(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map,
                                        double sigmas) {
  std::vector<Correspondence> inliers;
  for (const Correspondence& match : matches) {
    if (Explains(camera_from_map, pinhole, match, sigmas)) inliers.push_back(match);
  }
  return inliers;
}

int CountSpots(std::span<const Correspondence> matches) {
  constexpr float kSpotPx = 6;
  std::vector<std::pair<int, int>> spots;
  spots.reserve(matches.size());
  for (const Correspondence& match : matches) {
    const cv::Point2f& pixel = match.keypoint.position;
    spots.emplace_back(cvFloor(pixel.x / kSpotPx), cvFloor(pixel.y / kSpotPx));
  }
  std::ranges::sort(spots);
  return static_cast<int>(std::ranges::unique(spots).begin() - spots.begin());
}

}  // namespace wayfix
