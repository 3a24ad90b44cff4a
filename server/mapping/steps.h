// Mapping works in steps of bounded size, so that its memory does not grow with the map, and new
// views cost only themselves and their surroundings. Views are named by their index.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "server/mapping/bundle.h"
#include "server/mapping/view_pairs.h"

namespace wayfix {

// Splits `pending` by position into groups of at most `max_views`. All passes through an area then
// fall into one group, and only the views on its border are solved twice.
std::vector<std::vector<int>> SplitByArea(std::span<const View* const> views,
                                          std::vector<int> pending, int max_views);

struct Step {
  std::map<int, ViewRole> roles;
  std::vector<std::pair<int, int>> pairs;  // Those likeliest to match well come first.
};

// A step that solves the `fresh` views. The solved views that pair with them are adjusted too, and
// the solved views that pair with those are fixed. Each of these two sets has at most `max_views` /
// 2 views.
Step PlanStep(const PairFinder& finder, std::span<const int> fresh, const std::vector<bool>& solved,
              int max_views);

// A step in which only the `fresh` views move, and the solved views that pair with them are fixed.
Step PlanStepAmongFixed(const PairFinder& finder, std::span<const int> fresh,
                        const std::vector<bool>& solved, int max_views);

}  // namespace wayfix
