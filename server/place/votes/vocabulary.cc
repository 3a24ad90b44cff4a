#include "server/place/votes/vocabulary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "server/features/kernels/dot_products.h"
#include "server/place/votes/clustering.h"

namespace wayfix {

bool WordGrid::Fits(int vocabulary_size) const {
  const auto known = [&](int word) { return word < vocabulary_size || word == kFlat; };
  const bool whole =
      words.empty() ? size == cv::Size()
                    : size.width > 0 && std::int64_t{size.width} * size.height == std::ssize(words);
  return whole && std::ranges::all_of(words, known);
}

Vocabulary::Vocabulary(std::vector<std::int8_t> centers)
    : centers_(std::move(centers)), packed_(centers_, kSiftDimensions) {}

Vocabulary Vocabulary::Train(std::span<const std::int8_t> descriptors, int words, double similarity,
                             const std::stop_token& stop) {
  std::vector<Cluster> clusters = Agglomerate(descriptors, similarity, stop);
  clusters.resize(std::min<std::size_t>(clusters.size(), words));
  std::vector<std::int8_t> centers;
  for (const Cluster& cluster : clusters) {
    const std::vector<float>& sum = cluster.sum;
    const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 1e-9));
    for (const float value : sum) {
      centers.push_back(static_cast<std::int8_t>(
          std::lrint(std::clamp(value / length * kDenseSiftLength, -127.0, 127.0))));
    }
  }
  return Vocabulary(std::move(centers));
}

WordGrid Vocabulary::Assign(const DenseFeatures& features) const {
  thread_local std::vector<BestMatch> matches;
  matches.resize(features.size());
  FindBest(features.descriptors, packed_, matches);
  WordGrid grid{features.grid, std::vector<std::uint16_t>(matches.size())};
  for (std::size_t patch = 0; patch < matches.size(); ++patch) {
    const int word = matches[patch].column;
    grid.words[patch] =
        features.flat[patch] != 0 || word < 0 ? WordGrid::kFlat : static_cast<std::uint16_t>(word);
  }
  return grid;
}

Vocabulary Vocabulary::Truncated(int words) const {
  const std::ptrdiff_t kept = std::min(words, size());
  return Vocabulary({centers_.begin(), centers_.begin() + kept * kSiftDimensions});
}

}  // namespace wayfix
