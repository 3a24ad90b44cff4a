#include "server/training/sequence_matching.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace wayfix {
namespace {

constexpr int kNewGround = -1;
// The cost of joining or leaving the known route. It exceeds kMostEvidence, so one view alone never
// causes a switch. Starting on the known route is likely, and costs half.
constexpr float kSwitchCost = 2.5F;
constexpr float kMostEvidence = 1.5F;
// Steps along the route from one view to the next, and their costs.
constexpr std::array<std::pair<int, float>, 7> kMoves = {
    {{1, 0}, {2, 0.05F}, {0, 0.1F}, {3, 0.15F}, {-1, 0.1F}, {-2, 0.15F}, {-3, 0.25F}}};
constexpr std::size_t kBeam = 200;

struct State {
  int step = kNewGround;
  float score = 0;
  int before = 0;  // Its position among the states of the view before.
};

// New ground comes first, and then the best of the known steps.
std::vector<State> Advance(std::span<const State> states, int view, const StepEvidence& evidence,
                           float unmatched, const std::function<bool(int, int, int)>& may_move) {
  State fresh{.score = states[0].score};
  std::map<int, State> known;
  const auto offer = [&](const State& state) {
    const auto [entry, is_new] = known.emplace(state.step, state);
    if (state.score > entry->second.score) entry->second = state;
  };
  for (int i = 1; i < std::ssize(states); ++i) {
    const State& from = states[i];
    if (from.score - kSwitchCost > fresh.score) fresh = {kNewGround, from.score - kSwitchCost, i};
    for (const auto& [move, cost] : kMoves) {
      const int to = from.step + move;
      if (may_move(view, from.step, to)) offer({to, from.score - cost, i});
    }
  }
  // Going from one known route to another, as where two passes part, is a single switch.
  const int best = std::ranges::max_element(states, {}, &State::score) - states.begin();
  for (const int step : evidence | std::views::keys) {
    offer({step, states[best].score - (view == 0 ? kSwitchCost / 2 : kSwitchCost), best});
  }

  std::vector<State> next = {fresh};
  for (auto [step, state] : known) {
    const auto found = evidence.find(step);
    state.score +=
        found == evidence.end() ? unmatched : std::clamp(found->second, unmatched, kMostEvidence);
    next.push_back(state);
  }
  std::ranges::stable_sort(next | std::views::drop(1), std::greater(), &State::score);
  next.resize(std::min(next.size(), kBeam));
  next.shrink_to_fit();
  return next;
}

}  // namespace

std::vector<std::optional<int>> MatchSequence(
    std::span<const StepEvidence> evidence, float unmatched,
    const std::function<bool(int view, int from, int to)>& may_move) {
  const int size = static_cast<int>(evidence.size());
  std::vector<std::vector<State>> trellis = {{State{}}};
  for (int view = 0; view < size; ++view) {
    trellis.push_back(Advance(trellis.back(), view, evidence[view], unmatched, may_move));
  }
  std::vector<std::optional<int>> path(size);
  int at = std::ranges::max_element(trellis.back(), {}, &State::score) - trellis.back().begin();
  for (int view = size - 1; view >= 0; --view) {
    const State& state = trellis[view + 1][at];
    if (state.step != kNewGround) path[view] = state.step;
    at = state.before;
  }
  return path;
}

}  // namespace wayfix
