#include "tests/experiments/evidence/filter_loss.h"

#include <algorithm>
#include <cmath>

namespace wayfix::fitting {
namespace {

// The trials are off the map far more often, and for longer, than robots are. The filter is told
// so, or the weights would make up for it.
constexpr MotionModel kTrialMotion = {
    .starts_off_map = 0.4, .leaves_map = 0.01, .returns_to_map = 0.04};

// One explanation of a frame.
struct State {
  int station = kNoStation;
  double posterior = 0;
  double driven_share = 0;  // Of its prior, what came along the route from the last picture.
  bool right = false;
  double slope = 0;  // Of the loss, by the log of its unnormalized posterior.
};

// A frame's measured stations, then all the other stations, then off the map.
using States = std::vector<State>;

States StatesOf(const RecordedFrame& frame, const Evidence& evidence, const Distribution& prior,
                const RouteGraph& route) {
  const bool mapped = frame.nearest == Relation::kSameSpot;
  States states;
  double unmeasured = 1 - prior.off_map;
  for (std::size_t i = 0; i < evidence.stations.size(); ++i) {
    const auto [station, log_ratio] = evidence.stations[i];
    const double probability = prior.At(route, station);
    const auto own = prior.stations.find(station);
    states.push_back({station, probability * std::exp(log_ratio),
                      own == prior.stations.end() ? 0 : own->second.probability / probability,
                      frame.relations[i] != Relation::kElsewhere});
    unmeasured -= probability;
  }
  states.push_back(
      {.posterior = std::max(0.0, unmeasured) * std::exp(evidence.elsewhere),
       .right = mapped && std::ranges::count(frame.relations, Relation::kSameSpot) == 0});
  states.push_back({.posterior = prior.off_map, .right = !mapped});

  double total = 0;
  for (const State& state : states) total += state.posterior;
  for (State& state : states) state.posterior /= total;
  return states;
}

void AddOwnLoss(States& states) {
  const auto is_wrong = [](const State& state) {
    return state.station != kNoStation && !state.right;
  };
  double right = 0;
  double wrong = 0;
  for (const State& state : states) {
    right += state.right ? state.posterior : 0;
    wrong += is_wrong(state) ? state.posterior : 0;
  }
  for (State& state : states) {
    state.slope = state.posterior *
                  ((right - (state.right ? 1 : 0)) / (kLabelNoise + right) +
                   kWrongCost * ((is_wrong(state) ? 1 : 0) - wrong) / (kLabelNoise + 1 - wrong));
  }
}

// Shares `slope` among the states that a prior came from, at `rate` from each. False if none gave.
template <typename Rate>
bool HandBack(double slope, States& earlier, Rate rate) {
  double total = 0;
  for (const State& state : earlier) total += rate(state) * state.posterior;
  if (total < 1e-9) return false;
  for (State& state : earlier) state.slope += slope * rate(state) * state.posterior / total;
  return true;
}

// Backpropagation through Predict, with its steps along the route taken as all equally likely.
void HandBack(const States& later, States& earlier, const RouteGraph& route) {
  constexpr int kReach = 4;
  double jumped = 0;
  for (const State& state : std::span(later).first(later.size() - 1)) {
    const auto leads_here = [&](const State& from) {
      const auto is_beside = [&](int other) {
        return std::abs(other - state.station) <= kReach / 2;
      };
      return from.station != kNoStation &&
             (std::abs(from.station - state.station) <= kReach ||
              std::ranges::any_of(route[from.station].same_spot, is_beside));
    };
    const double driven = state.slope * state.driven_share;
    const bool handed = std::abs(driven) > 1e-4 && HandBack(driven, earlier, leads_here);
    jumped += state.slope - (handed ? driven : 0);
  }
  const auto rate = [&](double from_map, double from_off_map) {
    return [=, off_map = &earlier.back()](const State& from) {
      return &from == off_map ? from_off_map : from_map;
    };
  };
  HandBack(jumped, earlier,
           rate(kTrialMotion.carried_away + kTrialMotion.turns_off, kTrialMotion.returns_to_map));
  HandBack(later.back().slope, earlier, rate(kTrialMotion.leaves_map, 1));
}

}  // namespace

std::vector<Evidence> LossSlopes(const Run& run, std::span<const RecordedFrame> frames,
                                 std::span<const Evidence> evidence) {
  const int count = static_cast<int>(frames.size());
  std::vector<States> states(count);
  std::vector<int> parents(count, -1);  // The frame whose posterior each one's prior came from.
  Belief belief;
  for (int k = 0, last = -1; k < count; ++k) {
    if (!run.in_order) belief = {};
    belief.Advance(frames[k].moment, *run.route, *run.topology, kTrialMotion);
    if (frames[k].featureless) continue;
    states[k] = StatesOf(frames[k], evidence[k], belief.distribution(), *run.route);
    AddOwnLoss(states[k]);
    if (!run.in_order) continue;
    belief.Absorb(evidence[k], *run.route);
    parents[k] = frames[k].moment.repeats && last >= 0 ? parents[last] : last;
    last = k;
  }

  std::vector<Evidence> slopes(count);
  for (int k = count - 1; k >= 0; --k) {
    if (states[k].empty()) continue;
    if (parents[k] >= 0) HandBack(states[k], states[parents[k]], *run.route);
    const std::size_t measured = states[k].size() - 2;
    for (const State& state : std::span(states[k]).first(measured)) {
      slopes[k].stations.push_back({state.station, state.slope});
    }
    slopes[k].elsewhere = states[k][measured].slope;
  }
  return slopes;
}

}  // namespace wayfix::fitting
