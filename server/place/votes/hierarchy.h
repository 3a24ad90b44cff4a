#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/place/votes/pyramid.h"
#include "server/place/votes/selection.h"

namespace wayfix {

// Eq. 5 of Fazl-Ersi 2012 and the prose around it disagree about how a node
// with children responds.
enum class NodeRule : std::uint8_t {
  kChildren,           // As the prose: the children stand in for their parent.
  kParentAndChildren,  // As printed: they can only veto it.
};

struct HierarchyOptions {
  int top_features = 30;     // §3.1.
  int child_features = 6;    // Footnote 3.
  double least_gain = 0.02;  // Bits; §3.1 and footnote 3.
  int threshold = 0;         // A bin fires above this count; Eq. 2.
  NodeRule rule = NodeRule::kChildren;
};

// The paper's classifier for one pair of places (Fazl-Ersi 2012, §3).
struct Hierarchy {
  struct Node {
    std::int32_t bin = 0;
    std::int32_t first_child = 0;  // A node's children are consecutive.
    std::int32_t child_count = 0;
    float weight = 0;  // In its parent's sum; Eq. 6.
    float bias = 0;    // Of its children's sum; Eq. 7.
  };

  // At most kMaxPairViews pyramids in all, and one or more on each side.
  static Hierarchy Train(std::span<const Pyramid> positives, std::span<const Pyramid> negatives,
                         const PyramidShape& shape, const HierarchyOptions& options);

  // Eq. 8 over the sum of the weights' sizes, so within ±1. Positive means the
  // positive place; 0 if training found no feature.
  float Margin(const Pyramid& pyramid, const HierarchyOptions& options) const;

  // Whether Margin can be called with pyramids of this shape.
  bool Fits(const PyramidShape& shape) const;

  std::vector<Node> nodes;  // The root first. It has no bin.
};

// For each bin, the views on which it fires (Eq. 2); positives come first.
std::vector<Firing> FiringOfBins(std::span<const Pyramid> positives,
                                 std::span<const Pyramid> negatives, int threshold);

}  // namespace wayfix
