#include "server/mapping/steps.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace wayfix {
namespace {

// The axis of the map along which the views spread furthest.
int LongestAxis(std::span<const View* const> views, std::span<const int> group) {
  cv::Vec3d extent;
  for (int axis = 0; axis < 3; ++axis) {
    const auto along = [&](int view) { return views[view]->map_from_camera->translation[axis]; };
    const auto [least, most] = std::ranges::minmax(group, {}, along);
    extent[axis] = along(most) - along(least);
  }
  return static_cast<int>(std::ranges::max_element(extent.val) - extent.val);
}

class StepPlanner {
 public:
  StepPlanner(const PairFinder& finder, const std::vector<bool>& solved)
      : finder_(finder), solved_(solved) {}

  void Admit(std::span<const int> views, ViewRole role) {
    for (const int view : views) roles_.emplace(view, role);
  }

  // Pairs the views, and returns up to `limit` of their partners that are not in the step yet:
  // those with the most pairs.
  std::vector<int> Pair(std::span<const int> views, int limit) {
    std::map<int, int> pairs_of_outsider;
    const auto eligible = [this](int view) { return solved_[view] || roles_.contains(view); };
    for (const int view : views) {
      int rank = 0;
      const auto add = [&](int other) {
        ranks_.emplace(std::minmax(view, other), rank);
        if (!roles_.contains(other)) ++pairs_of_outsider[other];
      };
      // Earlier views that are in the step find this pair when their own turn comes.
      for (const int other : finder_.AlongPass(view, -1)) {
        if (solved_[other] && !roles_.contains(other)) add(other);
        ++rank;
      }
      rank = 0;
      for (const int other : finder_.AlongPass(view, 1)) {
        if (eligible(other)) add(other);
        ++rank;
      }
      rank = std::numeric_limits<int>::max();
      for (const int other : finder_.OtherVisits(view, eligible)) add(other);
    }
    std::vector<int> partners;
    partners.reserve(pairs_of_outsider.size());
    for (const auto& [view, count] : pairs_of_outsider) partners.push_back(view);
    std::ranges::stable_sort(partners, std::greater(),
                             [&](int view) { return pairs_of_outsider[view]; });
    partners.resize(std::min<std::size_t>(partners.size(), limit));
    return partners;
  }

  Step Finish() && {
    Step step{.roles = std::move(roles_)};
    for (const auto& [pair, rank] : ranks_) {
      if (step.roles.contains(pair.first) && step.roles.contains(pair.second)) {
        step.pairs.push_back(pair);
      }
    }
    std::ranges::stable_sort(step.pairs, {}, [this](const auto& pair) { return ranks_.at(pair); });
    return step;
  }

 private:
  const PairFinder& finder_;
  const std::vector<bool>& solved_;
  std::map<int, ViewRole> roles_;
  std::map<std::pair<int, int>, int> ranks_;  // Lower for a pair that should match better.
};

}  // namespace

std::vector<std::vector<int>> SplitByArea(std::span<const View* const> views,
                                          std::vector<int> pending, int max_views) {
  std::vector<std::vector<int>> groups;
  std::vector<std::span<int>> unsplit;
  if (!pending.empty()) unsplit.emplace_back(pending);
  while (!unsplit.empty()) {
    const std::span<int> group = unsplit.back();
    unsplit.pop_back();
    if (std::ssize(group) <= max_views) {
      std::ranges::sort(groups.emplace_back(group.begin(), group.end()));
      continue;
    }
    const int axis = LongestAxis(views, group);
    std::ranges::sort(group, {}, [&](int view) {
      return std::pair(views[view]->map_from_camera->translation[axis], view);
    });
    unsplit.push_back(group.subspan(group.size() / 2));
    unsplit.push_back(group.first(group.size() / 2));
  }
  return groups;
}

Step PlanStep(const PairFinder& finder, std::span<const int> fresh, const std::vector<bool>& solved,
              int max_views) {
  StepPlanner planner(finder, solved);
  planner.Admit(fresh, ViewRole::kNew);
  const std::vector<int> neighbours = planner.Pair(fresh, max_views / 2);
  planner.Admit(neighbours, ViewRole::kNeighbour);
  planner.Admit(planner.Pair(neighbours, max_views / 2), ViewRole::kFixed);
  return std::move(planner).Finish();
}

Step PlanStepAmongFixed(const PairFinder& finder, std::span<const int> fresh,
                        const std::vector<bool>& solved, int max_views) {
  StepPlanner planner(finder, solved);
  planner.Admit(fresh, ViewRole::kNew);
  const std::vector<int> neighbours = planner.Pair(fresh, max_views / 2);
  planner.Admit(neighbours, ViewRole::kFixed);
  // Matches among the fixed views lengthen the tracks that tie the fresh ones to them.
  planner.Pair(neighbours, 0);
  return std::move(planner).Finish();
}

}  // namespace wayfix
