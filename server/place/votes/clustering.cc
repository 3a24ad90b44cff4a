#include "server/place/votes/clustering.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "server/features/dense/dense_sift.h"
#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

// Eq. 1 is the dot product of two clusters' means, so a search needs only the means. A chain goes
// from each cluster to its nearest until two are each other's. Merging those brings no cluster
// closer to a third, so the rest of the chain stays valid, and n descriptors take under 3n
// searches.
class Agglomeration {
 public:
  explicit Agglomeration(std::span<const std::int8_t> descriptors)
      : means_(descriptors.begin(), descriptors.end()),
        free_means_(descriptors, kSiftDimensions),
        is_free_(free_means_.size(), true) {
    for (int id = 0; id < free_means_.size(); ++id) {
      clusters_.push_back({1, {Mean(id).begin(), Mean(id).end()}});
    }
  }

  // Extends the chain or merges its end. False once every cluster is final.
  bool Step(std::int32_t least_score) {
    if (chain_.empty()) {
      const auto first_free = std::ranges::find(is_free_, true);
      if (first_free == is_free_.end()) return false;
      Chain(static_cast<int>(first_free - is_free_.begin()), least_score);
    }
    BestMatch nearest;
    FindBest(Mean(chain_.back().id), free_means_, {&nearest, 1});
    if (nearest.score > chain_.back().score) {
      Chain(nearest.column, nearest.score);
    } else if (chain_.size() > 1) {
      MergeLastTwo();
    } else {
      chain_.clear();  // Nothing is near enough, now or later.
    }
    return true;
  }

  std::vector<Cluster> LargestFirst() && {
    std::erase_if(clusters_, [](const Cluster& cluster) { return cluster.size == 0; });
    std::ranges::stable_sort(clusters_, std::greater(), &Cluster::size);
    return std::move(clusters_);
  }

 private:
  struct Link {
    int id;
    std::int32_t score;  // Its similarity to the cluster before it in the chain.
  };

  std::span<std::int8_t> Mean(std::size_t id) {
    return std::span(means_).subspan(id * kSiftDimensions, kSiftDimensions);
  }

  void SetFree(int id, bool is_free) {
    is_free_[id] = is_free;
    free_means_.Replace(id, Mean(id), is_free ? 0 : kNoScore / 2);
  }

  void Chain(int id, std::int32_t score) {
    chain_.push_back({id, score});
    SetFree(id, false);
  }

  void MergeLastTwo() {
    const Cluster absorbed = std::exchange(clusters_[chain_.back().id], {});
    const int id = chain_[chain_.size() - 2].id;
    chain_.resize(chain_.size() - 2);
    Cluster& merged = clusters_[id];
    merged.size += absorbed.size;
    for (int i = 0; i < kSiftDimensions; ++i) {
      merged.sum[i] += absorbed.sum[i];
      Mean(id)[i] = static_cast<std::int8_t>(std::lrint(merged.sum[i] / merged.size));
    }
    SetFree(id, true);
  }

  std::vector<std::int8_t> means_;
  // Free clusters are neither final, absorbed nor in the chain. The others cannot win a search.
  PackedVectors free_means_;
  std::vector<bool> is_free_;
  std::vector<Cluster> clusters_;
  std::vector<Link> chain_;
};

}  // namespace

std::vector<Cluster> Agglomerate(std::span<const std::int8_t> descriptors, double similarity,
                                 const std::stop_token& stop) {
  const auto least_score =
      static_cast<std::int32_t>(similarity * kDenseSiftLength * kDenseSiftLength);
  Agglomeration agglomeration(descriptors);
  while (!stop.stop_requested() && agglomeration.Step(least_score)) {
  }
  return std::move(agglomeration).LargestFirst();
}

}  // namespace wayfix
