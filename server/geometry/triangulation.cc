#include "server/geometry/triangulation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace wayfix {
namespace {

constexpr int kMaxIterations = 8;
// A step that lowers the squared error by less than this, in variances, is the last.
constexpr double kSettled = 0.01;
// A weak prior on the inverse range: nothing is seen from much nearer than 10 cm.
constexpr double kUnknownInverseRangeSigma = 10;
constexpr double kMinScaledDepth = 1e-6;

cv::Vec3d InMapAxes(const Ray& ray) {
  return ray.map_from_camera.rotation * cv::Vec3d(ray.slope[0], ray.slope[1], 1);
}

// Each ray proposes an inverse range along the point's direction. This is their median, weighted by
// how sharply each fixes it.
double GuessInverseRange(const InverseRangePoint& point, std::span<const Ray> rays) {
  std::vector<std::pair<double, double>> proposals;
  double total = 0;
  const auto propose = [&](double inverse_range, double weight) {
    if (!std::isfinite(inverse_range)) return;
    proposals.emplace_back(inverse_range, weight);
    total += weight;
  };
  for (const Ray& ray : rays) {
    const cv::Vec3d along = InMapAxes(ray);
    const cv::Vec3d baseline = point.origin - ray.map_from_camera.translation;
    if (ray.inverse_depth > 0) {
      propose(1 / cv::norm(along / ray.inverse_depth - baseline), 1 / ray.inverse_depth_sigma);
    }
    const cv::Vec3d bearing = cv::normalize(along);
    const cv::Vec3d lever = bearing.cross(baseline);
    propose(-bearing.cross(point.direction).dot(lever) / lever.dot(lever),
            cv::norm(lever) / ray.sigma);
  }
  std::ranges::sort(proposals);
  double below = 0;
  for (const auto& [inverse_range, weight] : proposals) {
    below += weight;
    if (2 * below >= total) return std::clamp(inverse_range, 0.0, kUnknownInverseRangeSigma);
  }
  return 0;
}

// Gauss-Newton's equations in the direction's two tangents and the inverse range.
struct PointEquations {
  template <int kRows>
  void Add(const cv::Matx<double, kRows, 3>& jacobian, const cv::Matx<double, kRows, 1>& error,
           double loss_sigmas) {
    const double weight = 1 / (1 + error.dot(error) / (loss_sigmas * loss_sigmas));
    information += weight * (jacobian.t() * jacobian);
    gradient += weight * (jacobian.t() * error);
  }

  cv::Matx33d information = cv::Matx33d::diag({1, 1, std::pow(kUnknownInverseRangeSigma, -2)});
  cv::Matx31d gradient;
};

PointEquations Linearize(const InverseRangePoint& point, const cv::Matx32d& tangents,
                         std::span<const Ray> rays, double loss_sigmas) {
  PointEquations equations;
  for (const Ray& ray : rays) {
    const cv::Vec3d seen = point.ScaledIn(ray.map_from_camera);
    if (seen[2] < kMinScaledDepth) continue;
    const cv::Vec3d baseline = point.origin - ray.map_from_camera.translation;
    const cv::Matx33d motion = ray.map_from_camera.rotation.t() *
                               cv::Matx33d(tangents(0, 0), tangents(0, 1), baseline[0],  //
                                           tangents(1, 0), tangents(1, 1), baseline[1],  //
                                           tangents(2, 0), tangents(2, 1), baseline[2]);
    const cv::Vec2d slope(seen[0] / seen[2], seen[1] / seen[2]);
    const cv::Matx23d projection(1, 0, -slope[0], 0, 1, -slope[1]);
    equations.Add<2>(projection * motion * (1 / (seen[2] * ray.sigma)),
                     (slope - ray.slope) / ray.sigma, loss_sigmas);
    if (ray.inverse_depth > 0) {
      const double inverse_depth = point.inverse_range / seen[2];
      const cv::Matx13d change = cv::Matx13d(0, 0, 1) - inverse_depth * motion.row(2);
      const double error = (inverse_depth - ray.inverse_depth) / ray.inverse_depth_sigma;
      equations.Add<1>(change * (1 / (seen[2] * ray.inverse_depth_sigma)),
                       cv::Matx<double, 1, 1>(error), loss_sigmas);
    }
  }
  return equations;
}

}  // namespace

cv::Matx32d TangentBasis(const cv::Vec3d& direction) {
  const cv::Vec3d other = std::abs(direction[0]) < 0.5 ? cv::Vec3d(1, 0, 0) : cv::Vec3d(0, 1, 0);
  const cv::Vec3d a = cv::normalize(direction.cross(other));
  const cv::Vec3d b = direction.cross(a);
  return {a[0], b[0], a[1], b[1], a[2], b[2]};
}

InverseRangePoint Triangulate(std::span<const Ray> rays, double loss_sigmas) {
  const Ray& middle = rays[rays.size() / 2];
  InverseRangePoint point{.origin = middle.map_from_camera.translation,
                          .direction = cv::normalize(InMapAxes(middle))};
  point.inverse_range = GuessInverseRange(point, rays);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const cv::Matx32d tangents = TangentBasis(point.direction);
    const PointEquations equations = Linearize(point, tangents, rays, loss_sigmas);
    const cv::Matx33d covariance = equations.information.inv();
    const cv::Matx31d step = -(covariance * equations.gradient);
    const cv::Vec3d moved = point.direction + tangents * cv::Vec2d(step(0), step(1));
    point.direction = cv::normalize(moved);
    point.inverse_range = (point.inverse_range + step(2)) / cv::norm(moved);
    point.inverse_range_sigma =
        covariance(2, 2) > 0 ? std::sqrt(covariance(2, 2)) : kUnknownInverseRangeSigma;
    if (-step.dot(equations.gradient) < kSettled) break;
  }
  return point;
}

double ReprojectionSigmas(const InverseRangePoint& point, const Ray& ray) {
  const cv::Vec3d seen = point.ScaledIn(ray.map_from_camera);
  if (!(seen[2] >= kMinScaledDepth)) return std::numeric_limits<double>::infinity();
  return cv::norm(cv::Vec2d(seen[0], seen[1]) / seen[2] - ray.slope) / ray.sigma;
}

}  // namespace wayfix
