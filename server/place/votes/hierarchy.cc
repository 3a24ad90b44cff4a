#include "server/place/votes/hierarchy.h"

#include <cmath>
#include <cstddef>
#include <utility>

namespace wayfix {
namespace {

using Node = Hierarchy::Node;

// Eq. 5.
bool Respond(bool fires, float children_sum, NodeRule rule) {
  return children_sum > 0 && (fires || rule == NodeRule::kChildren);
}

class Grower {
 public:
  Grower(std::vector<Firing> bins, int views, const PyramidShape& shape,
         const HierarchyOptions& options)
      : bins_(std::move(bins)), views_(views), shape_(shape), options_(options) {}

  std::vector<Node> Grow(const Firing& is_positive) && {
    nodes_.emplace_back();
    AddChildren(0, is_positive, 0, shape_.words, options_.top_features);
    return std::move(nodes_);
  }

 private:
  // Chooses children that mimic `target` among some bins (§3.2), and weighs
  // them. Returns their sum on each view, or nothing if none was of use.
  std::vector<float> AddChildren(std::size_t parent, const Firing& target, int first_bin,
                                 int bin_count, int limit) {
    const std::vector<SelectedFeature> selected = SelectFeatures(
        std::span(bins_).subspan(first_bin, bin_count), target, views_, limit, options_.least_gain);
    if (selected.empty()) return {};
    const std::size_t first_child = nodes_.size();
    for (const auto& feature : selected) {
      nodes_.push_back({.bin = first_bin + feature.index});
    }
    const auto positives = static_cast<float>(target.count());
    const float negatives = static_cast<float>(views_) - positives;
    std::vector<float> sums(views_);
    float bias = 0;
    for (std::size_t i = 0; i < selected.size(); ++i) {
      const Firing response = GrowBelow(first_child + i);
      const float on_positives = static_cast<float>((response & target).count()) / positives;
      const float on_negatives = static_cast<float>((response & ~target).count()) / negatives;
      const float weight = on_positives - on_negatives;  // Eq. 6.
      // Eq. 7, negated: the sum is compared with zero, so the midpoint between
      // the classes has to be subtracted.
      bias -= weight * (on_positives + on_negatives) / 2;
      nodes_[first_child + i].weight = weight;
      for (int view = 0; view < views_; ++view) {
        if (response[view]) sums[view] += weight;
      }
    }
    nodes_[parent].first_child = static_cast<std::int32_t>(first_child);
    nodes_[parent].child_count = static_cast<std::int32_t>(selected.size());
    nodes_[parent].bias = bias;
    for (float& sum : sums) sum += bias;
    return sums;
  }

  // Returns the finished node's response on each view.
  Firing GrowBelow(std::size_t node) {
    const Firing& fires = bins_[nodes_[node].bin];
    const int first_bin = shape_.FirstBinBelow(nodes_[node].bin);
    if (first_bin >= shape_.bins()) return fires;
    const std::vector<float> sums =
        AddChildren(node, fires, first_bin, 4 * shape_.words, options_.child_features);
    if (sums.empty()) return fires;
    Firing response;
    for (int view = 0; view < views_; ++view) {
      response[view] = Respond(fires[view], sums[view], options_.rule);
    }
    return response;
  }

  std::vector<Firing> bins_;
  int views_;
  PyramidShape shape_;
  HierarchyOptions options_;
  std::vector<Node> nodes_;
};

float ChildrenSum(std::span<const Node> nodes, const Node& parent, const Pyramid& pyramid,
                  const HierarchyOptions& options) {
  float sum = 0;
  for (const Node& node : nodes.subspan(parent.first_child, parent.child_count)) {
    bool response = pyramid[node.bin] > options.threshold;
    if (node.child_count > 0) {
      response = Respond(response, ChildrenSum(nodes, node, pyramid, options), options.rule);
    }
    sum += node.weight * static_cast<float>(response);
  }
  return sum + parent.bias;
}

}  // namespace

std::vector<Firing> FiringOfBins(std::span<const Pyramid> positives,
                                 std::span<const Pyramid> negatives, int threshold) {
  std::vector<Firing> bins(positives.front().size());
  std::size_t view = 0;
  for (const auto pyramids : {positives, negatives}) {
    for (const Pyramid& pyramid : pyramids) {
      for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        if (pyramid[bin] > threshold) bins[bin].set(view);
      }
      ++view;
    }
  }
  return bins;
}

Hierarchy Hierarchy::Train(std::span<const Pyramid> positives, std::span<const Pyramid> negatives,
                           const PyramidShape& shape, const HierarchyOptions& options) {
  const auto views = static_cast<int>(positives.size() + negatives.size());
  const Firing is_positive = ~Firing() >> (kMaxPairViews - positives.size());
  return {Grower(FiringOfBins(positives, negatives, options.threshold), views, shape, options)
              .Grow(is_positive)};
}

float Hierarchy::Margin(const Pyramid& pyramid, const HierarchyOptions& options) const {
  const Node& root = nodes.front();
  float scale = 0;
  for (const Node& node : std::span(nodes).subspan(root.first_child, root.child_count)) {
    scale += std::abs(node.weight);
  }
  return scale > 0 ? ChildrenSum(nodes, root, pyramid, options) / scale : 0;
}

bool Hierarchy::Fits(const PyramidShape& shape) const {
  // Every node but the root has one parent, a level above it.
  std::vector<bool> has_parent(nodes.size());
  for (const Node& node : nodes) {
    if (node.bin < 0 || node.bin >= shape.bins() || !std::isfinite(node.weight + node.bias) ||
        node.first_child < 0 || node.child_count > std::ssize(nodes) - node.first_child ||
        node.child_count < 0) {
      return false;
    }
    const int lowest_bin = &node == nodes.data() ? 0 : shape.FirstBinBelow(node.bin);
    for (int child = node.first_child; child < node.first_child + node.child_count; ++child) {
      if (child == 0 || has_parent[child] || nodes[child].bin < lowest_bin) return false;
      has_parent[child] = true;
    }
  }
  return !nodes.empty();
}

}  // namespace wayfix
