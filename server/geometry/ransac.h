// Random sample consensus (Fischler and Bolles 1981), for any kind of model.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <type_traits>

#include <opencv2/core.hpp>

namespace wayfix {

struct RansacOptions {
  int max_samples = 1500;
  // This bounds the cost, which lies in scoring the few samples that give a model.
  int max_models = 60;
  // The search stops once this many samples of inliers alone are to be expected among those drawn.
  // Several are needed, because noise spoils most minimal samples.
  double clean_samples = 20;
  // Whether the likeliest data come first. Samples are then drawn from a pool of the leading data
  // that widens as the search goes on, as in PROSAC (Chum and Matas 2005). Samples of one datum are
  // simply taken in order.
  bool ranked = true;
};

template <typename Model>
struct Consensus {
  Model model;
  int inliers = 0;
};

// The model that explains the most of `count` data, if any explains more than a sample's worth.
// `solve` takes a std::array of kSampleSize different indices and returns a std::optional model;
// `count_inliers` takes a model. The draws are seeded, so the same data give the same model.
template <int kSampleSize, typename Solve, typename CountInliers,
          typename Model = std::invoke_result_t<Solve, std::array<int, kSampleSize>>::value_type>
std::optional<Consensus<Model>> Ransac(int count, const RansacOptions& options, Solve solve,
                                       CountInliers count_inliers) {
  std::optional<Consensus<Model>> best;
  if (count <= kSampleSize) return best;
  double different_samples = 1;
  for (int i = 0; i < kSampleSize; ++i) different_samples *= (count - i) / (i + 1.0);
  double samples = std::min<double>(options.max_samples, different_samples);

  cv::RNG random(1);
  for (int drawn = 0, models = 0; drawn < samples && models < options.max_models; ++drawn) {
    const int leading = 3 * kSampleSize + static_cast<int>(1.5 * std::sqrt(drawn));
    const int pool = options.ranked ? std::min(count, leading) : count;
    std::array<int, kSampleSize> sample{};
    for (auto index = sample.begin(); index != sample.end(); ++index) {
      do {
        *index = kSampleSize == 1 && options.ranked ? drawn : random.uniform(0, pool);
      } while (std::find(sample.begin(), index, *index) != index);
    }
    const std::optional<Model> model = solve(sample);
    if (!model) continue;
    ++models;
    const int inliers = count_inliers(*model);
    if (inliers <= (best ? best->inliers : kSampleSize)) continue;
    best = {*model, inliers};
    const double clean_share = std::pow(static_cast<double>(inliers) / count, kSampleSize);
    samples = std::min(samples, options.clean_samples / clean_share);
  }
  return best;
}

}  // namespace wayfix
