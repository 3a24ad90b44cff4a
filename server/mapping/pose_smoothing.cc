#include "server/mapping/pose_smoothing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/mapping/bundle_solver.h"

namespace wayfix {
namespace {

// Numbers the runs of successive views of a pass in which each shares tracks with the next.
std::vector<int> NumberRuns(const Bundle& bundle) {
  constexpr int kMinSharedTracks = 10;
  std::vector<int> shared_with_last(bundle.views.size());
  for (const PointTrack& track : bundle.tracks) {
    for (std::size_t i = 1; i < track.size(); ++i) {
      if (track[i].view == track[i - 1].view + 1) ++shared_with_last[track[i].view];
    }
  }
  std::vector<int> runs(bundle.views.size());
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const bool linked = shared_with_last[i] >= kMinSharedTracks &&
                        bundle.views[i].view->pass == bundle.views[i - 1].view->pass;
    runs[i] = runs[i - 1] + (linked ? 0 : 1);
  }
  return runs;
}

// Near 1 for an ordinary correction and near 0 for a huge one, so that one wild pose does not move
// the priors around it.
double Trust(const cv::Vec6d& correction, const PoseNoise& noise) {
  constexpr double kScaleSigmas = 5;
  const double sigmas = std::hypot(cv::norm(cv::Vec3d(correction.val)) / noise.position_m,
                                   cv::norm(cv::Vec3d(&correction[3])) / noise.rotation_rad);
  return 1 / (1 + std::pow(sigmas / kScaleSigmas, 4));
}

}  // namespace

void SmoothPriors(Bundle& bundle, const AdjustmentOptions& options) {
  const std::vector<int> runs = NumberRuns(bundle);
  std::vector<cv::Vec6d> corrections;
  corrections.reserve(runs.size());
  for (const BundleView& view : bundle.views) corrections.push_back(CorrectionOf(view));

  const int count = static_cast<int>(runs.size());
  const int reach = cvCeil(3 * options.smoothing_views);
  for (int i = 0; i < count; ++i) {
    if (bundle.views[i].role != ViewRole::kNew) continue;
    cv::Vec6d drift;
    double weights = 0;
    double squared_weights = 0;
    for (int k = std::max(0, i - reach); k <= std::min(count - 1, i + reach); ++k) {
      if (runs[k] != runs[i]) continue;
      const double weight = std::exp(-0.5 * std::pow((k - i) / options.smoothing_views, 2)) *
                            Trust(corrections[k], options.given_noise);
      drift += weight * corrections[k];
      weights += weight;
      squared_weights += weight * weight;
    }
    // The standard deviation of a weighted mean, over that of one sample.
    const double share = std::sqrt(squared_weights) / weights;
    bundle.views[i].prior = {.correction = corrections[i] - drift / weights,
                             .noise = {share * options.given_noise.position_m,
                                       share * options.given_noise.rotation_rad}};
  }
}

}  // namespace wayfix
