#include "server/geometry/absolute_pose.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <opencv2/calib3d.hpp>

#include "server/geometry/ransac.h"

namespace wayfix {
namespace {

// How far the distance that a keypoint's scale suggests may be from the truth.
constexpr double kMaxRangeRatio = 1.6;
constexpr double kMinSeparationPx = 12;

// A correspondence as the solver sees it.
struct Sight {
  cv::Vec3d bearing;  // Unit length, in the camera's frame.
  cv::Vec3d heading;  // Unit length, in the camera's frame, along the keypoint's angle.
  double range_m;     // From the ratio of the point's size to the keypoint's.
  cv::Vec3d point;
  cv::Vec3d axis;  // Unit length.
};
using Triple = std::array<const Sight*, 3>;

Sight ToSight(const Correspondence& match, const Pinhole& pinhole) {
  const Keypoint& keypoint = match.keypoint;
  const double size_m = cv::norm(match.point.axis);
  const cv::Vec3d guess = pinhole.Lift(keypoint.position, size_m * pinhole.fx / keypoint.scale);
  return {.bearing = cv::normalize(guess),
          .heading = {std::cos(keypoint.angle), std::sin(keypoint.angle), 0},
          .range_m = cv::norm(guess),
          .point = match.point.position,
          .axis = match.point.axis / size_m};
}

// Whether one camera could see both matches: they imply about the same roll, and about the distance
// that lies between their points.
bool CanCoexist(const Sight& a, const Sight& b, double min_separation_rad) {
  constexpr double kMaxCosineChange = 0.6;
  if (std::abs(a.heading.dot(b.heading) - a.axis.dot(b.axis)) > kMaxCosineChange) return false;
  const double chord = cv::norm(a.bearing - b.bearing);
  const double across = chord * std::sqrt(a.range_m * b.range_m);
  const double along = std::abs(a.range_m - b.range_m) + 0.2 * (a.range_m + b.range_m);
  const double apart = cv::norm(a.point - b.point);
  return chord > min_separation_rad && across < kMaxRangeRatio * apart &&
         apart < kMaxRangeRatio * across + along;
}

// The three-point problem by Newton's method on its three laws of cosines.
std::optional<cv::Vec3d> SolveRanges(const Triple& rays) {
  constexpr int kMaxSteps = 8;
  constexpr double kTolerance = 1e-3;
  const cv::Vec3d guess(rays[0]->range_m, rays[1]->range_m, rays[2]->range_m);
  cv::Vec3d ranges = guess;
  for (int step = 0; step < kMaxSteps; ++step) {
    cv::Vec3d residuals;
    cv::Matx33d jacobian;
    bool solved = true;
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const cv::Vec3d seen = ranges[i] * rays[i]->bearing - ranges[j] * rays[j]->bearing;
      const cv::Vec3d side = rays[i]->point - rays[j]->point;
      residuals[i] = seen.dot(seen) - side.dot(side);
      jacobian(i, i) = 2 * seen.dot(rays[i]->bearing);
      jacobian(i, j) = -2 * seen.dot(rays[j]->bearing);
      solved = solved && std::abs(residuals[i]) < kTolerance * side.dot(side);
    }
    if (!solved) {
      ranges -= jacobian.solve(residuals, cv::DECOMP_LU);
      continue;
    }
    for (int i = 0; i < 3; ++i) {
      if (ranges[i] > kMaxRangeRatio * guess[i] || guess[i] > kMaxRangeRatio * ranges[i]) {
        return std::nullopt;
      }
    }
    return ranges;
  }
  return std::nullopt;
}

// A frame at the triangle's first corner, with x along its first side and z along its normal.
Rigid3 TriangleFrame(const cv::Vec3d& a, const cv::Vec3d& b, const cv::Vec3d& c) {
  const cv::Vec3d x = cv::normalize(b - a);
  const cv::Vec3d z = cv::normalize(x.cross(c - a));
  const cv::Vec3d y = z.cross(x);
  return {{x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]}, a};
}

std::optional<Rigid3> SolveTriple(const Triple& rays) {
  const std::optional<cv::Vec3d> ranges = SolveRanges(rays);
  if (!ranges) return std::nullopt;
  const auto seen = [&](int i) { return (*ranges)[i] * rays[i]->bearing; };
  return TriangleFrame(seen(0), seen(1), seen(2)) *
         TriangleFrame(rays[0]->point, rays[1]->point, rays[2]->point).Inverse();
}

// Whether the pose turns each point's axis roughly along its keypoint's angle.
bool AlignsAxes(const Rigid3& camera_from_map, const Triple& rays) {
  constexpr double kMinHeadingCosine = 0.6;
  return std::ranges::all_of(rays, [&](const Sight* ray) {
    return ray->heading.dot(camera_from_map.rotation * ray->axis) > kMinHeadingCosine;
  });
}

// Three matches give up to four poses, and the fourth chooses among them.
std::optional<Rigid3> SolveFour(std::span<const Correspondence> matches,
                                const std::array<int, 4>& sample, const Pinhole& pinhole) {
  // The points are taken relative to one of their own, since a map may lie far from its origin.
  const cv::Vec3d origin = matches[sample[0]].point.position;
  std::array<cv::Point3d, 4> points;
  std::array<cv::Point2d, 4> pixels;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    points[i] = matches[sample[i]].point.position - origin;
    pixels[i] = matches[sample[i]].keypoint.position;
  }
  cv::Vec3d axis_angle;
  cv::Vec3d translation;
  try {
    if (!cv::solvePnP(points, pixels, pinhole.Matrix(), cv::noArray(), axis_angle, translation,
                      false, cv::SOLVEPNP_AP3P)) {
      return std::nullopt;
    }
  } catch (const cv::Exception&) {
    return std::nullopt;  // OpenCV throws on some degenerate sets of points.
  }
  return Rigid3{RotationFromAxisAngle(axis_angle), translation} * Rigid3{.translation = -origin};
}

template <int kSampleSize, typename Solve>
std::optional<Rigid3> BestPose(std::span<const Correspondence> matches, const Pinhole& pinhole,
                               double sigmas, const RansacOptions& options, Solve solve) {
  const auto count_inliers = [&](const Rigid3& camera_from_map) {
    return static_cast<int>(std::ranges::count_if(matches, [&](const Correspondence& match) {
      return Explains(camera_from_map, pinhole, match, sigmas);
    }));
  };
  const auto best =
      Ransac<kSampleSize>(static_cast<int>(matches.size()), options, solve, count_inliers);
  return best ? std::optional(best->model) : std::nullopt;
}

}  // namespace

std::optional<Rigid3> AbsolutePoseFromShapes(std::span<const Correspondence> matches,
                                             const Pinhole& pinhole, double sigmas) {
  std::vector<Sight> rays;
  rays.reserve(matches.size());
  for (const Correspondence& match : matches) rays.push_back(ToSight(match, pinhole));
  const double min_separation_rad = kMinSeparationPx / pinhole.fx;
  return BestPose<3>(matches, pinhole, sigmas, {}, [&](const std::array<int, 3>& sample) {
    const Triple triple = {&rays[sample[0]], &rays[sample[1]], &rays[sample[2]]};
    const bool possible = CanCoexist(*triple[0], *triple[1], min_separation_rad) &&
                          CanCoexist(*triple[1], *triple[2], min_separation_rad) &&
                          CanCoexist(*triple[2], *triple[0], min_separation_rad);
    const std::optional<Rigid3> pose = possible ? SolveTriple(triple) : std::nullopt;
    return pose && AlignsAxes(*pose, triple) ? pose : std::nullopt;
  });
}

std::optional<Rigid3> AbsolutePoseFromPositions(std::span<const Correspondence> matches,
                                                const Pinhole& pinhole, double sigmas) {
  return BestPose<4>(
      matches, pinhole, sigmas, {.max_samples = 100, .clean_samples = 10, .ranked = false},
      [&](const std::array<int, 4>& sample) { return SolveFour(matches, sample, pinhole); });
}

std::optional<Rigid3> AbsolutePoseNearOrigin(std::span<const Correspondence> matches,
                                             const Pinhole& pinhole, double sigmas) {
  std::vector<Sight> rays;
  rays.reserve(matches.size());
  for (const Correspondence& match : matches) {
    rays.push_back({.bearing = cv::normalize(pinhole.Lift(match.keypoint.position, 1)),
                    .range_m = cv::norm(match.point.position),
                    .point = match.point.position});
  }
  return BestPose<3>(matches, pinhole, sigmas,
                     {.max_samples = 100, .clean_samples = 10, .ranked = false},
                     [&](const std::array<int, 3>& sample) {
                       return SolveTriple({&rays[sample[0]], &rays[sample[1]], &rays[sample[2]]});
                     });
}

Rigid3 FromTheOtherSide(std::span<const Correspondence> matches, const Rigid3& camera_from_map) {
  cv::Vec3d center;
  for (const Correspondence& match : matches) center += match.point.position;
  center /= static_cast<double>(matches.size());
  cv::Matx33d scatter;
  for (const Correspondence& match : matches) {
    scatter += (match.point.position - center) * (match.point.position - center).t();
  }
  cv::Vec3d spreads;
  cv::Matx33d directions;  // In rows, widest first.
  cv::eigen(scatter, spreads, directions);
  // Mirroring the points in their own plane does not move them, and mirroring them along the line
  // of sight hardly changes their picture. Two mirrorings make a rotation.
  const auto mirror = [](const cv::Vec3d& normal) {
    return cv::Matx33d::eye() - 2 * (normal * normal.t());
  };
  const cv::Vec3d in_camera = camera_from_map * center;
  const cv::Matx33d rotation = mirror(cv::normalize(in_camera)) * camera_from_map.rotation *
                               mirror(cv::Vec3d(&directions(2, 0)));
  return {rotation, in_camera - rotation * center};
}

}  // namespace wayfix
