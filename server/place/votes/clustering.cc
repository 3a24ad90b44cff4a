#include "server/place/votes/clustering.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "server/features/dense/dense_sift.h"
#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

constexpr int kNone = -1;

// Eq. 1 is the dot product of two clusters' means, so a cluster needs only its
// mean. Merging reciprocal neighbours never brings a cluster closer to a third.
// Hence all reciprocal pairs can merge at once, a cluster with no neighbour is
// final, and the others keep their neighbour until it changes.
class Agglomeration {
 public:
  Agglomeration(std::span<const std::int8_t> descriptors, double similarity)
      : least_score_(static_cast<std::int32_t>(similarity * kDenseSiftLength * kDenseSiftLength)),
        means_(descriptors.begin(), descriptors.end()),
        nearest_(descriptors.size() / kSiftDimensions, kNone) {
    for (int id = 0; std::cmp_less(id, nearest_.size()); ++id) {
      clusters_.push_back({1, {Mean(id).begin(), Mean(id).end()}});
      open_.push_back(id);
    }
  }

  bool done() const { return open_.empty(); }

  void Round(const std::stop_token& stop) {
    FindMissingNeighbors(stop);
    std::erase_if(open_, [&](int id) { return nearest_[id] == kNone; });
    std::vector<bool> changed(clusters_.size(), true);
    for (const int id : open_) changed[id] = nearest_[nearest_[id]] == id;
    int merges = 0;
    for (const int id : open_) {
      if (!changed[id] || id > nearest_[id]) continue;
      Merge(id, nearest_[id]);
      ++merges;
    }
    // Rounded means can leave stale neighbours in a ring: then ask them all.
    for (const int id : open_) {
      if (merges == 0 || changed[nearest_[id]]) nearest_[id] = kNone;
    }
    std::erase_if(open_, [&](int id) { return clusters_[id].size == 0; });
  }

  std::vector<Cluster> LargestFirst() && {
    std::erase_if(clusters_, [](const Cluster& c) { return c.size == 0; });
    std::ranges::stable_sort(clusters_, std::greater(), &Cluster::size);
    return std::move(clusters_);
  }

 private:
  std::span<std::int8_t> Mean(std::size_t id) {
    return std::span(means_).subspan(id * kSiftDimensions, kSiftDimensions);
  }

  std::vector<std::int8_t> MeansOf(std::span<const int> ids) {
    std::vector<std::int8_t> means;
    means.reserve(ids.size() * kSiftDimensions);
    for (const int id : ids) {
      means.insert(means.end(), Mean(id).begin(), Mean(id).end());
    }
    return means;
  }

  void FindMissingNeighbors(const std::stop_token& stop) {
    constexpr std::size_t kBatch = 16;
    std::vector<int> asking;
    std::ranges::copy_if(open_, std::back_inserter(asking),
                         [&](int id) { return nearest_[id] == kNone; });
    const PackedVectors columns(MeansOf(open_), kSiftDimensions);
    std::vector<std::int32_t> scores;
    for (std::span<const int> rest = asking; !rest.empty() && !stop.stop_requested();) {
      const auto batch = rest.first(std::min(kBatch, rest.size()));
      rest = rest.subspan(batch.size());
      scores.resize(batch.size() * open_.size());
      Multiply(MeansOf(batch), columns, scores);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        ChooseNeighbor(batch[i], std::span(scores).subspan(i * open_.size(), open_.size()));
      }
    }
  }

  void ChooseNeighbor(int id, std::span<std::int32_t> scores) {
    scores[std::ranges::lower_bound(open_, id) - open_.begin()] = kNoScore;
    // In two passes, since the first vectorises and max_element does not.
    std::int32_t best = kNoScore;
    for (const std::int32_t score : scores) best = std::max(best, score);
    if (best <= least_score_) return;
    nearest_[id] = open_[std::ranges::find(scores, best) - scores.begin()];
  }

  void Merge(int kept_id, int absorbed_id) {
    Cluster& kept = clusters_[kept_id];
    const Cluster absorbed = std::exchange(clusters_[absorbed_id], {});
    kept.size += absorbed.size;
    for (int i = 0; i < kSiftDimensions; ++i) {
      kept.sum[i] += absorbed.sum[i];
      Mean(kept_id)[i] =
          static_cast<std::int8_t>(std::lrint(kept.sum[i] / static_cast<float>(kept.size)));
    }
  }

  std::int32_t least_score_;
  std::vector<std::int8_t> means_;
  std::vector<int> nearest_;
  std::vector<Cluster> clusters_;
  std::vector<int> open_;  // Ascending; the clusters that may still merge.
};

}  // namespace

std::vector<Cluster> Agglomerate(std::span<const std::int8_t> descriptors, double similarity,
                                 const std::stop_token& stop) {
  Agglomeration agglomeration(descriptors, similarity);
  while (!agglomeration.done() && !stop.stop_requested()) {
    agglomeration.Round(stop);
  }
  return std::move(agglomeration).LargestFirst();
}

}  // namespace wayfix
