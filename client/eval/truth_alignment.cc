#include "client/eval/truth_alignment.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "client/eval/percentiles.h"

namespace wayfix::client {
namespace {

// An error of rotation counts as what it would move a point this far from the camera. Positions
// alone would leave the roll about a straight corridor free.
constexpr double kLeverM = 1;
constexpr std::size_t kMostHypotheses = 100;
constexpr int kRefits = 5;
// A pair is left out of the fit if its residual is this many times the median.
constexpr double kOutlierMedians = 3;

double Residual(const Rigid3& map_from_truth, const PosePair& pair) {
  const Rigid3 truth = map_from_truth * pair.truth_from_camera;
  return std::hypot(cv::norm(truth.translation - pair.map_from_camera.translation),
                    kLeverM * AngleBetween(truth.rotation, pair.map_from_camera.rotation));
}

double MedianResidual(const Rigid3& map_from_truth, std::span<const PosePair> pairs) {
  std::vector<double> residuals;
  for (const PosePair& pair : pairs) residuals.push_back(Residual(map_from_truth, pair));
  return Percentiles::Of(std::move(residuals)).p50;
}

// Least squares by Kabsch's method, over the positions and the cameras' axes.
Rigid3 Fit(std::span<const PosePair> pairs) {
  cv::Vec3d map_mean;
  cv::Vec3d truth_mean;
  for (const auto& [map, truth] : pairs) {
    map_mean += map.translation / static_cast<double>(pairs.size());
    truth_mean += truth.translation / static_cast<double>(pairs.size());
  }
  cv::Matx33d correlation;
  for (const auto& [map, truth] : pairs) {
    correlation += (map.translation - map_mean) * (truth.translation - truth_mean).t() +
                   kLeverM * kLeverM / 2 * map.rotation * truth.rotation.t();
  }
  cv::Matx31d singular_values;
  cv::Matx33d u;
  cv::Matx33d vt;
  cv::SVD::compute(correlation, singular_values, u, vt);
  const cv::Matx33d rotation = u * cv::Matx33d::diag({1, 1, cv::determinant(u * vt)}) * vt;
  return {rotation, map_mean - rotation * truth_mean};
}

}  // namespace

std::optional<Rigid3> AlignTruth(std::span<const PosePair> pairs) {
  if (pairs.size() < 3) return std::nullopt;
  // Each pair alone gives an alignment. The one with the least median residual starts the fit.
  Rigid3 best;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < pairs.size(); i += 1 + pairs.size() / kMostHypotheses) {
    const Rigid3 hypothesis = pairs[i].map_from_camera * pairs[i].truth_from_camera.Inverse();
    if (const double median = MedianResidual(hypothesis, pairs); median < least) {
      least = median;
      best = hypothesis;
    }
  }
  for (int refit = 0; refit < kRefits; ++refit) {
    const double limit = kOutlierMedians * MedianResidual(best, pairs);
    std::vector<PosePair> inliers;
    std::ranges::copy_if(pairs, std::back_inserter(inliers),
                         [&](const PosePair& pair) { return Residual(best, pair) <= limit; });
    best = Fit(inliers);
  }
  return best;
}

}  // namespace wayfix::client
