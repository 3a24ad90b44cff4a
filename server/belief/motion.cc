#include "server/belief/motion.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wayfix {
namespace {

// Bounds the work after a long gap, by the end of which little probability is left on the pass.
constexpr double kMaxSteps = 60;

// Moves one hypothesis along its pass. Returns the probability that ran off either end.
double Drive(int station, const Hypothesis& hypothesis, const Elapsed& elapsed,
             const RouteGraph& route, const MotionModel& model, Distribution& after) {
  const Station& start = route[station];
  const double intervals = elapsed.intervals;
  const double at_its_speed = hypothesis.speed * intervals;
  // Odometry says how far, but not which way along the pass.
  const double expected = elapsed.travel && start.in_metres
                              ? std::copysign(*elapsed.travel, hypothesis.speed)
                              : at_its_speed;
  const double scale = model.step_noise * start.spacing * std::sqrt(intervals) +
                       model.speed_noise * std::abs(expected);
  const int reach =
      static_cast<int>(std::min(kMaxSteps, (std::abs(expected) + 5 * scale) / start.spacing + 1));

  struct Arrival {
    int station;
    double error;
    double weight;
  };
  std::vector<Arrival> arrivals;
  double total = 0;
  for (int steps = -reach; steps <= reach; ++steps) {
    const int reached = route.Step(station, steps);
    const bool on_pass = reached != kNoStation;
    const double error =
        (on_pass ? route[reached].along - start.along : steps * start.spacing) - expected;
    // Student's t with three degrees of freedom, whose tails allow for stops, reversals and dashes.
    const double root = 1 + error * error / (3 * scale * scale);
    const double weight = (on_pass ? route[reached] : start).spacing / (root * root);
    arrivals.push_back({reached, error, weight});
    total += weight;
  }
  double ran_off = 0;
  for (const auto& [reached, error, weight] : arrivals) {
    const double probability = hypothesis.probability * weight / total;
    if (reached == kNoStation) {
      ran_off += probability;
    } else {
      after.Add(route, reached, probability,
                hypothesis.speed + model.speed_gain * (expected + error - at_its_speed) /
                                       std::max(1.0, intervals));
    }
  }
  return ran_off;
}

// Shares `probability` among the other visits to a station's spot, at the same pace.
void Cross(int station, double probability, double speed, const RouteGraph& route,
           Distribution& after) {
  const Station& from = route[station];
  for (const int other : from.same_spot) {
    after.Add(route, other, probability / from.same_spot.size(),
              speed * route[other].spacing / from.spacing);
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

Distribution Predict(const Distribution& before, const Elapsed& elapsed, const RouteGraph& route,
                     const Topology& topology, const MotionModel& model) {
  const double intervals = elapsed.intervals;
  if (intervals <= 0) return before;
  const auto chance = [&](double each_interval) {
    return 1 - std::pow(1 - each_interval, intervals);
  };
  // Being on or off the map is a two-state Markov chain, which converges however long the gap is.
  const double switches =
      chance(model.leaves_map + model.returns_to_map) / (model.leaves_map + model.returns_to_map);
  const double leaves = switches * model.leaves_map;
  const double returns = switches * model.returns_to_map;
  const double carried = (1 - leaves) * chance(model.carried_away);
  const double stays = 1 - leaves - carried;
  const double turns_off = chance(model.turns_off);

  const double on_map = 1 - before.off_map;
  Distribution after{
      .anywhere = stays * before.anywhere + carried * on_map + returns * before.off_map,
      .off_map = leaves * on_map + (1 - returns) * before.off_map};

  std::map<PlaceId, double> wandering;
  for (const auto& [place, probability] : before.somewhere_in)
    wandering[place] = stays * probability;

  Distribution driving;  // Only its stations count.
  for (const auto& [station, hypothesis] : before.stations) {
    wandering[hypothesis.place] += stays * turns_off * hypothesis.probability;
    const double probability = stays * (1 - turns_off) * hypothesis.probability;
    const double changing = route[station].same_spot.empty() ? 0 : model.changes_pass * probability;
    driving.Add(route, station, probability - changing, hypothesis.speed);
    Cross(station, changing, hypothesis.speed, route, driving);
  }
  // Past the end of its pass, a camera is equally likely to stay in the place or to go on. It goes
  // on to another pass through the spot or, if there is none, off the map.
  for (const auto& [station, hypothesis] : driving.stations) {
    const double half = Drive(station, hypothesis, elapsed, route, model, after) / 2;
    wandering[hypothesis.place] += half;
    if (route[station].same_spot.empty()) after.off_map += half;
    Cross(station, half, hypothesis.speed, route, after);
  }
  for (const auto& [place, probability] : wandering)
    Wander(place, probability, route, topology, after);
  after.Tidy();
  return after;
}

}  // namespace wayfix
