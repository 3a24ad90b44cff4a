#include "server/pose/consensus.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <opencv2/calib3d.hpp>

namespace wayfix {
namespace {

constexpr int kMaxTrials = 1500;
constexpr int kMaxSolutions = 60;  // Scoring them is most of the cost.
constexpr int kFirstPool = 8;
constexpr std::size_t kSampleSize = 3;

// How far the distance that a keypoint's scale suggests may be from the truth.
constexpr double kMaxRangeRatio = 1.6;
constexpr double kMinSeparationPx = 12;

// A correspondence as the solver sees it.
struct Ray {
  cv::Vec3d bearing;  // Unit length, in the camera's frame.
  cv::Vec3d heading;  // Unit length, in the camera's frame, along the keypoint's angle.
  double range_m;     // From the ratio of the point's size to the keypoint's.
  cv::Vec3d point;
  cv::Vec3d axis;  // Unit length.
};
using Triple = std::array<const Ray*, 3>;

Ray ToRay(const Correspondence& match, const Pinhole& pinhole) {
  const Keypoint& keypoint = match.keypoint;
  const double size_m = cv::norm(match.point.axis);
  const cv::Vec3d guess = pinhole.Lift(keypoint.position, size_m * pinhole.fx / keypoint.scale);
  return {.bearing = cv::normalize(guess),
          .heading = {std::cos(keypoint.angle), std::sin(keypoint.angle), 0},
          .range_m = cv::norm(guess),
          .point = match.point.position,
          .axis = match.point.axis / size_m};
}

// Whether one camera could see both: turned alike, and about as far apart as their points are.
bool CanCoexist(const Ray& a, const Ray& b, double min_separation_rad) {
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
  constexpr double kMinHeadingCosine = 0.6;
  const std::optional<cv::Vec3d> ranges = SolveRanges(rays);
  if (!ranges) return std::nullopt;
  const auto seen = [&](int i) { return (*ranges)[i] * rays[i]->bearing; };
  const Rigid3 camera_from_map =
      TriangleFrame(seen(0), seen(1), seen(2)) *
      TriangleFrame(rays[0]->point, rays[1]->point, rays[2]->point).Inverse();
  const bool aligned = std::ranges::all_of(rays, [&](const Ray* ray) {
    return ray->heading.dot(camera_from_map.rotation * ray->axis) > kMinHeadingCosine;
  });
  return aligned ? std::optional(camera_from_map) : std::nullopt;
}

// Enough that missing an all-inlier triple is unlikely, with room for triples spoiled by noise.
int TrialsNeeded(std::size_t inliers, std::size_t matches) {
  const double share = static_cast<double>(inliers) / static_cast<double>(matches);
  return static_cast<int>(std::min<double>(kMaxTrials, 20 / (share * share * share)));
}

}  // namespace

std::optional<Rigid3> FindConsensus(std::span<const Correspondence> matches, const Pinhole& pinhole,
                                    double tolerance_px) {
  std::size_t most = kSampleSize;
  if (matches.size() <= most) return std::nullopt;
  std::vector<Ray> rays;
  rays.reserve(matches.size());
  for (const Correspondence& match : matches) rays.push_back(ToRay(match, pinhole));
  const double min_separation_rad = kMinSeparationPx / pinhole.fx;

  Rigid3 best;
  cv::RNG random(1);
  const int count = static_cast<int>(rays.size());
  int trials = std::min(kMaxTrials, count * count * count / 6);
  for (int trial = 0, solutions = 0; trial < trials && solutions < kMaxSolutions; ++trial) {
    // As in PROSAC (Chum and Matas 2005), the pool widens from the most distinctive matches.
    const int pool = std::min(count, kFirstPool + static_cast<int>(1.5 * std::sqrt(trial)));
    const Triple triple = {&rays[random(pool)], &rays[random(pool)], &rays[random(pool)]};
    if (!CanCoexist(*triple[0], *triple[1], min_separation_rad) ||
        !CanCoexist(*triple[1], *triple[2], min_separation_rad) ||
        !CanCoexist(*triple[2], *triple[0], min_separation_rad)) {
      continue;
    }
    const std::optional<Rigid3> camera_from_map = SolveTriple(triple);
    if (!camera_from_map) continue;
    ++solutions;
    const std::size_t inliers =
        FindInliers(matches, pinhole, *camera_from_map, tolerance_px).size();
    if (inliers > most) {
      most = inliers;
      best = *camera_from_map;
      trials = std::min(trials, TrialsNeeded(inliers, matches.size()));
    }
  }
  if (most <= kSampleSize) return std::nullopt;
  return best;
}

std::optional<Rigid3> FindConsensusOfPositions(std::span<const Correspondence> matches,
                                               const Pinhole& pinhole, double tolerance_px) {
  constexpr std::size_t kMinMatches = 8;
  constexpr int kTrials = 40;
  if (matches.size() < kMinMatches) return std::nullopt;
  // OpenCV works in floats, which a map far from its origin would defeat.
  const cv::Vec3d origin = matches.front().point.position;
  std::vector<cv::Vec3f> points;
  std::vector<cv::Point2f> pixels;
  for (const Correspondence& match : matches) {
    points.emplace_back(match.point.position - origin);
    pixels.push_back(match.keypoint.position);
  }
  cv::Vec3d axis_angle;
  cv::Vec3d translation;
  try {
    if (!cv::solvePnPRansac(points, pixels, pinhole.Matrix(), cv::noArray(), axis_angle,
                            translation, false, kTrials, tolerance_px, 0.99, cv::noArray(),
                            cv::SOLVEPNP_AP3P)) {
      return std::nullopt;
    }
  } catch (const cv::Exception&) {
    return std::nullopt;  // It asserts on some degenerate sets of points.
  }
  return Rigid3{RotationFromAxisAngle(axis_angle), translation} * Rigid3{.translation = -origin};
}

}  // namespace wayfix
