#include "server/pose/refine.h"

#include <algorithm>
#include <cmath>

namespace wayfix {
namespace {

constexpr int kMaxSteps = 6;
constexpr double kSmallStep = 5e-4;  // Metres and radians.

constexpr double kPixelSigma = 1.5;
constexpr double kPixelSigmaPerScale = 0.25;
constexpr double kRangeSigmaShare = 0.008;

// Errors in the map's poses, its range and the calibration are shared between points and do not
// average out, so however many matches there are, they count as no more than this many.
constexpr double kMaxIndependentMatches = 12;

// No pose is surer than the poses that the map was made with.
constexpr double kMapSigmaM = 0.01;
constexpr double kMapSigmaRad = 0.01;

// In square pixels. An error in the point's range shows in proportion to the parallax between the
// camera that measured it and this one.
double Variance(const Correspondence& match, const cv::Vec3d& sight, double focal_px) {
  const cv::Vec3d slip =
      kRangeSigmaShare * focal_px / sight.dot(sight) * match.point.ray.cross(sight);
  const double blur = kPixelSigmaPerScale * match.keypoint.scale;
  return kPixelSigma * kPixelSigma + blur * blur + slip.dot(slip);
}

// Over a shift of the camera and a turn about it, both along the map's axes.
struct NormalEquations {
  cv::Matx66d information;
  cv::Vec6d gradient;
};

NormalEquations Linearize(std::span<const Correspondence> matches, const Pinhole& pinhole,
                          const Rigid3& map_from_camera) {
  const cv::Matx33d camera_from_map = map_from_camera.rotation.t();
  NormalEquations sums;
  for (const Correspondence& match : matches) {
    const cv::Vec3d sight = match.point.position - map_from_camera.translation;
    const cv::Vec3d p = camera_from_map * sight;
    if (p[2] < kMinDepthM) continue;
    const cv::Vec2d error = pinhole.Project(p) - cv::Point2d(match.keypoint.position);
    // Cauchy's weight, halved at 1.5 sigmas.
    const double weight = 1 / (Variance(match, sight, pinhole.fx) + error.dot(error) / 2.25);
    for (int axis = 0; axis < 2; ++axis) {
      const double focal = axis == 0 ? pinhole.fx : pinhole.fy;
      cv::Vec3d slope(0, 0, -p[axis] / p[2]);
      slope[axis] = 1;
      const cv::Vec3d shift = map_from_camera.rotation * slope * (-focal / p[2]);
      const cv::Vec3d turn = sight.cross(shift);
      const cv::Vec6d row(shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]);
      for (int i = 0; i < 6; ++i) {
        const double weighted = weight * row[i];
        for (int j = 0; j < 6; ++j) sums.information(i, j) += weighted * row[j];
        sums.gradient[i] += weighted * error[axis];
      }
    }
  }
  return sums;
}

}  // namespace

std::optional<UncertainPose> RefinePose(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map) {
  if (matches.size() < 4) return std::nullopt;
  UncertainPose result = {.pose = camera_from_map.Inverse()};
  for (int i = 0; i < kMaxSteps; ++i) {
    const NormalEquations sums = Linearize(matches, pinhole, result.pose);
    bool invertible = false;
    result.covariance = sums.information.inv(cv::DECOMP_CHOLESKY, &invertible);
    if (!invertible) return std::nullopt;
    const cv::Vec6d step = -(result.covariance * sums.gradient);
    result.pose.translation += cv::Vec3d(step.val);
    result.pose.rotation = RotationFromAxisAngle(cv::Vec3d(step.val + 3)) * result.pose.rotation;
    if (cv::norm(step) < kSmallStep) break;
  }
  const auto count = static_cast<double>(matches.size());
  result.covariance *= count / std::min<double>(CountSpots(matches), kMaxIndependentMatches);
  for (int axis = 0; axis < 3; ++axis) {
    result.covariance(axis, axis) += kMapSigmaM * kMapSigmaM;
    result.covariance(3 + axis, 3 + axis) += kMapSigmaRad * kMapSigmaRad;
  }
  return result;
}

}  // namespace wayfix
