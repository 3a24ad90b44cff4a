#include "server/mapping/survey_check_misfit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "server/mapping/median.h"

namespace wayfix {
namespace {

constexpr double kNearestM = 0.1;  // No lens of a robot's is in focus closer than this.
constexpr std::size_t kLeastDepths = 10;

// Angles are taken as chords, which differ by 1% at 30 degrees. All three are unit vectors.
double AngleFromArc(const cv::Vec3d& ray, const cv::Vec3d& start, const cv::Vec3d& end) {
  const cv::Vec3d normal = start.cross(end);
  if (start.cross(ray).dot(normal) > 0 && ray.cross(end).dot(normal) > 0) {
    return std::abs(ray.dot(normal)) / cv::norm(normal);
  }
  return std::min(cv::norm(ray - start), cv::norm(ray - end));
}

std::optional<double> ErrorOf(const CheckPair& pair, const Rigid3& second_from_first,
                              const SurveyHypothesis& hypothesis) {
  const auto& [rotation, translation] = second_from_first;
  std::vector<double> errors;
  std::vector<double> motions;
  for (const SharedPoint& point : pair.points) {
    const cv::Vec3d first = RayThrough(point.first, hypothesis.focal_scale);
    const cv::Vec3d second = RayThrough(point.second, hypothesis.focal_scale);
    const cv::Vec3d at_infinity = rotation * first;
    const auto at = [&](double distance_m) {
      return cv::normalize(at_infinity * distance_m + translation);
    };
    motions.push_back(cv::norm(first - second));
    if (!hypothesis.depth_scale) {
      errors.push_back(AngleFromArc(second, at_infinity, at(kNearestM)));
    } else if (point.depth_m > 0) {
      errors.push_back(cv::norm(second - at(*hypothesis.depth_scale * point.depth_m / first[2])));
    }
  }
  if (errors.size() < kLeastDepths) return std::nullopt;
  // A longer focal length shrinks every angle, and must gain nothing by that.
  return MedianOf(std::move(errors)) * pair.motion_rad / MedianOf(std::move(motions));
}

Trajectory TrajectoryOf(std::span<const View* const> pass) {
  std::vector<StampedPose> poses;
  for (const View* view : pass) poses.push_back({view->capture_time, view->map_from_camera});
  return Trajectory::OfFrames(std::move(poses));
}

}  // namespace

SurveyMisfit::SurveyMisfit(std::span<const View* const> pass, std::vector<CheckPair> pairs)
    : trajectory_(TrajectoryOf(pass)), pairs_(std::move(pairs)) {}

std::optional<Rigid3> SurveyMisfit::PoseOf(const View& view,
                                           const SurveyHypothesis& hypothesis) const {
  const std::optional<Rigid3> pose =
      hypothesis.time_offset_s == 0 ? view.map_from_camera
      : view.capture_time ? trajectory_.After(*view.capture_time, hypothesis.time_offset_s)
                          : std::nullopt;
  if (!pose) return std::nullopt;
  return hypothesis.convention.ToMapFromCamera(*pose) *
         Rigid3{.rotation = RotationFromAxisAngle(hypothesis.mount_turn_rad)};
}

double SurveyMisfit::Of(const SurveyHypothesis& hypothesis) const {
  std::vector<double> errors;
  std::size_t posed = 0;
  for (const CheckPair& pair : pairs_) {
    const std::optional<Rigid3> first = PoseOf(*pair.first, hypothesis);
    const std::optional<Rigid3> second = PoseOf(*pair.second, hypothesis);
    if (!first || !second) continue;
    ++posed;
    if (const auto error = ErrorOf(pair, second->Inverse() * *first, hypothesis)) {
      errors.push_back(*error);
    }
  }
  // A time offset must not win by shifting the pairs that contradict it out of the trajectory.
  if (errors.size() < kLeastPairs || 3 * posed < 2 * pairs_.size()) {
    return std::numeric_limits<double>::infinity();
  }
  std::ranges::sort(errors);
  errors.resize(errors.size() - errors.size() / 5);
  return std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
}

}  // namespace wayfix
