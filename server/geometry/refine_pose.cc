#include "server/geometry/refine_pose.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "common/median.h"

namespace wayfix {
namespace {

template <int kRows, int kColumns>
using Matrix = Eigen::Matrix<double, kRows, kColumns, Eigen::RowMajor>;
using Vector6 = Eigen::Matrix<double, 6, 1>;

constexpr int kMaxSteps = 8;
constexpr double kSmallStepSigmas = 0.5;
constexpr double kCauchySigmas = 1.5;  // A match this far off has half the weight.

// The unknowns are a shift of the camera and a turn about its centre, both in the map's axes.
struct NormalEquations {
  Matrix<6, 6> information = Matrix<6, 6>::Zero();
  Vector6 gradient = Vector6::Zero();
};

NormalEquations Linearize(std::span<const Correspondence> matches, const Pinhole& pinhole,
                          const Rigid3& map_from_camera) {
  const Rigid3 camera_from_map = map_from_camera.Inverse();
  NormalEquations sums;
  for (const Correspondence& match : matches) {
    const std::optional<Projection> seen = Projection::Of(match.point, pinhole, camera_from_map);
    if (!seen) continue;
    const cv::Vec3d& p = seen->in_camera();
    const cv::Vec3d sight = match.point.position - map_from_camera.translation;
    Matrix<2, 6> jacobian;
    for (int axis = 0; axis < 2; ++axis) {
      cv::Vec3d slope(0, 0, -p[axis] / p[2]);
      slope[axis] = 1;
      const double focal = axis == 0 ? pinhole.fx : pinhole.fy;
      const cv::Vec3d shift = map_from_camera.rotation * slope * (-focal / p[2]);
      const cv::Vec3d turn = sight.cross(shift);
      jacobian.row(axis) << shift[0], shift[1], shift[2], turn[0], turn[1], turn[2];
    }
    const cv::Point2d offset = seen->pixel() - cv::Point2d(match.keypoint.position);
    const Eigen::Vector2d error(offset.x, offset.y);
    Matrix<2, 2> weight(seen->Information(match.keypoint).val);
    weight *= match.weight / (1 + error.dot(weight * error) / (kCauchySigmas * kCauchySigmas));
    const Matrix<6, 2> weighted = jacobian.transpose() * weight;
    sums.information.noalias() += weighted * jacobian;
    sums.gradient.noalias() += weighted * error;
  }
  return sums;
}

}  // namespace

std::optional<UncertainPose> RefinePose(std::span<const Correspondence> matches,
                                        const Pinhole& pinhole, const Rigid3& camera_from_map) {
  if (CountSpots(matches) < 4) return std::nullopt;  // Three fit exactly, and in several ways.
  UncertainPose result = {.pose = camera_from_map.Inverse()};
  Eigen::LLT<Matrix<6, 6>> cholesky;
  for (int i = 0; i < kMaxSteps; ++i) {
    const NormalEquations sums = Linearize(matches, pinhole, result.pose);
    if (cholesky.compute(sums.information).info() != Eigen::Success) return std::nullopt;
    const Vector6 step = -cholesky.solve(sums.gradient);
    if (!step.allFinite()) return std::nullopt;
    result.pose.translation += cv::Vec3d(step.data());
    result.pose.rotation = RotationFromAxisAngle(cv::Vec3d(step.data() + 3)) * result.pose.rotation;
    if (-step.dot(sums.gradient) < kSmallStepSigmas * kSmallStepSigmas) break;
  }
  Eigen::Map<Matrix<6, 6>>(result.covariance.val) = cholesky.solve(Matrix<6, 6>::Identity());
  return result;
}

void WeighByLikeness(std::span<Correspondence> inliers) {
  auto of_features = inliers | std::views::filter([](auto& match) { return match.feature >= 0; });
  std::vector<double> distances;
  for (const Correspondence& match : of_features) distances.push_back(match.doubt);
  const double median = distances.empty() ? 0 : Median(std::move(distances));
  if (median == 0) return;
  for (Correspondence& match : of_features) {
    match.weight = static_cast<float>(2 / (1 + std::pow(match.doubt / median, 8)));
  }
}

}  // namespace wayfix
