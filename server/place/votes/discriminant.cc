#include "server/place/votes/discriminant.h"

#include <algorithm>
#include <vector>

#include <opencv2/core.hpp>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

// The cosines between all rows of `profiles`, as if their mean had been subtracted.
cv::Mat1d CenteredGram(std::span<const std::int8_t> profiles, int count) {
  std::vector<std::int32_t> dots(count * count);
  Multiply(profiles, PackedVectors(profiles, static_cast<int>(profiles.size()) / count), dots);
  cv::Mat1d gram;
  cv::Mat1i(count, count, dots.data())
      .convertTo(gram, CV_64F, 1.0 / (kProfileLength * kProfileLength));
  cv::Mat1d means;
  cv::reduce(gram, means, 1, cv::REDUCE_AVG);
  const double overall = cv::mean(means)[0];
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) gram(i, j) += overall - means(i) - means(j);
  }
  return gram;
}

float MeanSimilarity(const Profile& weights, std::span<const Profile> profiles) {
  float sum = 0;
  for (const Profile& profile : profiles) sum += Similarity(weights, profile);
  return sum / profiles.size();
}

}  // namespace

Discriminant Discriminant::Train(std::span<const Profile> positives,
                                 std::span<const Profile> negatives, double ridge) {
  std::vector<std::int8_t> rows;
  std::vector<double> targets;  // They sum to zero, however unequal the sides.
  for (const auto& [side, sign] : {std::pair(positives, 1.0), std::pair(negatives, -1.0)}) {
    for (const Profile& profile : side) {
      rows.insert(rows.end(), profile.begin(), profile.end());
      targets.push_back(sign / side.size());
    }
  }
  // There are far fewer views than weights, so solve for each view's share of the weights.
  const int count = static_cast<int>(targets.size());
  cv::Mat1d shares;
  cv::solve(CenteredGram(rows, count) + ridge * cv::Mat1d::eye(count, count), cv::Mat1d(targets),
            shares, cv::DECOMP_CHOLESKY);
  std::vector<float> exact(positives.front().size());
  for (int view = 0; view < count; ++view) {
    const auto share = static_cast<float>(shares(view));
    const std::int8_t* row = &rows[view * exact.size()];
    for (std::size_t i = 0; i < exact.size(); ++i) exact[i] += share * row[i];
  }

  Discriminant trained;
  cv::normalize(exact, trained.weights, 127, 0, cv::NORM_INF, CV_8S);
  const float on_positives = MeanSimilarity(trained.weights, positives);
  const float on_negatives = MeanSimilarity(trained.weights, negatives);
  constexpr float kLeastGap = 1e-4F;
  if (on_positives - on_negatives > kLeastGap) {
    trained.scale = 2 / (on_positives - on_negatives);
    trained.bias = -trained.scale * (on_positives + on_negatives) / 2;
  }
  return trained;
}

}  // namespace wayfix
