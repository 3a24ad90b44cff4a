#include "client/eval/truth_alignment.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "client/eval/percentiles.h"
#include "common/pose_alignment.h"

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
    std::vector<PoseInTwoFrames> inliers;
    for (const PosePair& pair : pairs) {
      if (Residual(best, pair) > limit) continue;
      inliers.push_back({pair.map_from_camera, pair.truth_from_camera});
    }
    best = AlignFrames(inliers);
  }
  return best;
}

}  // namespace wayfix::client
