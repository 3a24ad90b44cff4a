#include "server/belief/motion.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wayfix {
namespace {

// Chances for each frame.
constexpr double kLeavesMap = 0.01;
constexpr double kReturnsToMap = 0.05;
constexpr double kCarriedAway = 0.01;
constexpr double kTurnsOff = 0.03;
constexpr double kMirageFades = 0.05;
constexpr double kChangesPass = 0.1;
constexpr double kChangesPace = 0.15;

// The standard deviation of a step, in stations: a fixed part, and one in proportion to the speed.
constexpr double kSteadySpread = 0.7;
constexpr double kSpreadOfSpeed = 0.25;
// The same when the pace changes: a stop, a reversal or a dash.
constexpr double kChangedSpread = 2.5;
// How far each step pulls the speed towards itself.
constexpr double kSpeedGain = 0.35;
constexpr double kMirageSpread = 1.0;
constexpr int kMirageSteps = 4;
constexpr int kMaxSteps = 60;
// Of what runs off the end of a pass, this much has left the map.
constexpr double kEndIsEdge = 0.5;
constexpr double kEdgeIsMirage = 0.3;

double ChanceIn(double frames, double each_frame) { return 1 - std::pow(1 - each_frame, frames); }

double Gaussian(double x, double spread) {
  return std::exp(-0.5 * x * x / (spread * spread)) / spread;
}

// Moves one hypothesis along its pass. Returns the probability that ran off either end.
double Drive(int station, const Hypothesis& hypothesis, double frames, const ViewIndex& index,
             Distribution& after) {
  const double expected = std::clamp<double>(hypothesis.speed * frames, -kMaxSteps, kMaxSteps);
  const double steady = kSteadySpread * std::sqrt(frames) + kSpreadOfSpeed * std::abs(expected);
  const double changed = kChangedSpread * frames + std::abs(expected);
  const int reach = static_cast<int>(std::min<double>(kMaxSteps, std::ceil(2.5 * changed)));
  std::vector<double> weights;
  double total = 0;
  for (int steps = -reach; steps <= reach; ++steps) {
    total += weights.emplace_back((1 - kChangesPace) * Gaussian(steps - expected, steady) +
                                  kChangesPace * Gaussian(steps, changed));
  }
  double ran_off = 0;
  for (int steps = -reach; steps <= reach; ++steps) {
    const double probability = hypothesis.probability * weights[steps + reach] / total;
    const double surprise = (steps - expected) / std::max(1.0, frames);
    if (const int reached = index.route().Step(station, steps); reached == kNoStation) {
      ran_off += probability;
    } else {
      after.Add(index, reached, probability, hypothesis.speed + kSpeedGain * surprise);
    }
  }
  return ran_off;
}

double Waver(int steps) { return std::exp(-std::abs(steps) / kMirageSpread); }

// A mirage wavers along the pass, with no speed of its own.
void Drift(int station, double probability, double frames, const RouteGraph& route,
           Distribution& after) {
  const double fades = ChanceIn(frames, kMirageFades);
  after.off_map += fades * probability;
  double total = 0;
  for (int steps = -kMirageSteps; steps <= kMirageSteps; ++steps) total += Waver(steps);
  for (int steps = -kMirageSteps; steps <= kMirageSteps; ++steps) {
    const int reached = route.Step(station, steps);
    after.mirages[reached == kNoStation ? station : reached] +=
        (1 - fades) * probability * Waver(steps) / total;
  }
}

// Half stays in `place`, and its neighbours share the rest.
void Wander(PlaceId place, double probability, const RouteGraph& route, const Topology& topology,
            Distribution& after) {
  const std::span<const PlaceId> driven = route.NeighboursOf(place);
  std::set<PlaceId> neighbours(driven.begin(), driven.end());
  if (const Place* known = topology.Find(place)) {
    neighbours.insert(known->neighbours.begin(), known->neighbours.end());
  }
  std::erase_if(neighbours, [&](PlaceId other) { return route.StationsOf(other).empty(); });
  after.somewhere_in[place] += neighbours.empty() ? probability : probability / 2;
  for (const PlaceId other : neighbours) {
    after.somewhere_in[other] += probability / 2 / neighbours.size();
  }
}

}  // namespace

Distribution Predict(const Distribution& before, double frames, const ViewIndex& index,
                     const Topology& topology) {
  if (frames <= 0) return before;
  const RouteGraph& route = index.route();
  const double leaves = ChanceIn(frames, kLeavesMap);
  const double carried = (1 - leaves) * ChanceIn(frames, kCarriedAway);
  const double stays = 1 - leaves - carried;
  // However long it has been, a robot that was off the map may still be.
  const double returns = ChanceIn(std::min(frames, 20.0), kReturnsToMap);
  const double turns_off = ChanceIn(frames, kTurnsOff);
  const double on_map = 1 - before.OffMap();
  Distribution after{
      .anywhere = stays * before.anywhere + carried * on_map + returns * before.off_map,
      .off_map = leaves * on_map + (1 - returns) * before.off_map};

  std::map<PlaceId, double> wandering;
  for (const auto& [place, probability] : before.somewhere_in) {
    wandering[place] = stays * probability;
  }
  Distribution driving;
  for (const auto& [station, hypothesis] : before.stations) {
    wandering[hypothesis.place] += stays * turns_off * hypothesis.probability;
    const double probability = stays * (1 - turns_off) * hypothesis.probability;
    // What lies just off the map often looks like what lies just on it.
    after.mirages[station] += kEdgeIsMirage * leaves * hypothesis.probability;
    after.off_map -= kEdgeIsMirage * leaves * hypothesis.probability;
    const std::vector<int>& others = route[station].same_spot;
    const double changing = others.empty() ? 0 : ChanceIn(std::min(frames, 1.0), kChangesPass);
    driving.Add(index, station, (1 - changing) * probability, hypothesis.speed);
    for (const int other : others) {
      driving.Add(index, other, changing * probability / others.size(), hypothesis.speed);
    }
  }
  for (const auto& [station, hypothesis] : driving.stations) {
    const double ran_off = Drive(station, hypothesis, frames, index, after);
    after.off_map += kEndIsEdge * ran_off;
    wandering[hypothesis.place] += (1 - kEndIsEdge) * ran_off;
  }
  for (const auto& [place, probability] : wandering) {
    Wander(place, probability, route, topology, after);
  }
  for (const auto& [station, probability] : before.mirages) {
    Drift(station, probability, frames, route, after);
  }
  after.Tidy();
  return after;
}

}  // namespace wayfix
