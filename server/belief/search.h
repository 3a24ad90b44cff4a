// Chooses the views to align a frame with: a handful if it confirms the belief, and otherwise the
// whole shortlist.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/belief/likelihood.h"
#include "server/map/topology.h"

namespace wayfix {

struct SearchInput {
  const Encoding& frame;
  std::span<const Hit> shortlist;
  const Distribution& prior;
  const Topology& topology;  // A place that has been removed from it is passed over.
  const Cues& cues;
};

struct Search {
  std::vector<Comparison> comparisons;  // Judged, best first.
  bool confirmed_belief = false;
};

// Fails only if a view's patches cannot be read.
absl::StatusOr<Search> SearchViews(const SearchInput& input);

// A further warp of the frame under which the best views would align clearly better.
std::optional<Warp> ProposeWarp(std::span<const Comparison> comparisons);

}  // namespace wayfix
