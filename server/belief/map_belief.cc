#include "server/belief/map_belief.h"

#include <algorithm>
#include <cmath>

namespace wayfix {
namespace {

// The prior odds of the map that the robot named, or is tracked in, against each other map.
constexpr double kPriorOdds = 1000;
// From this probability on, a map is compared with every frame.
constexpr double kContending = 0.01;
// A map's shortfall is how much worse a frame fits it than the best map. Errors are correlated from
// frame to frame, so shortfalls are averaged with this gain and never added up.
constexpr double kShortfallGain = 0.25;
// A map that fits this much worse is ruled out. Bounding the shortfall lets it recover quickly.
constexpr double kMostShortfall = 1;
// A lost robot may have been taken to another map, so each shortfall is cut to that of its next
// frame, or to this if that is less.
constexpr double kShortfallWhenLost = 0.2;
// Surveys of two identical floors can differ in fit by this much, from viewpoint alone.
constexpr double kViewpointNoise = 0.15;
// The log-likelihood ratio for each unit of shortfall beyond that.
constexpr double kShortfallCost = 20;

}  // namespace

MapBelief::MapBelief(std::size_t maps) : shortfalls_(maps), probabilities_(maps, 1.0 / maps) {}

void MapBelief::Tell(int map) {
  std::ranges::fill(shortfalls_, 0);
  prior_map_ = map;
  told_ = true;
  Weigh();
}

void MapBelief::Found(bool tracked) {
  told_ = false;
  if (tracked) prior_map_ = leader_;
}

void MapBelief::Lost() {
  lost_ = true;
  if (!told_) prior_map_.reset();
}

bool MapBelief::Contends(int map) const {
  return map != leader_ && probabilities_[map] >= kContending;
}

std::vector<int> MapBelief::NextRivals() {
  std::vector<int> rivals;
  std::vector<int> unlikely;
  for (int map = 0; map < std::ssize(probabilities_); ++map) {
    if (map != leader_) (lost_ || Contends(map) ? rivals : unlikely).push_back(map);
  }
  if (!unlikely.empty()) rivals.push_back(unlikely[turn_++ % unlikely.size()]);
  return rivals;
}

void MapBelief::Absorb(const std::map<int, float>& fits) {
  double best = -HUGE_VAL;
  for (const auto& [map, fit] : fits) best = std::max<double>(best, fit);
  for (const auto& [map, fit] : fits) {
    const double now = std::min(kMostShortfall, best - fit);
    double& mean = shortfalls_[map];
    if (lost_) mean = std::min(mean, std::max(now, kShortfallWhenLost));
    mean += kShortfallGain * (now - mean);
  }
  lost_ = false;
  Weigh();
}

void MapBelief::Weigh() {
  const double least = std::ranges::min(shortfalls_);
  double total = 0;
  for (int map = 0; map < std::ssize(probabilities_); ++map) {
    const double excess = std::max(0.0, shortfalls_[map] - least - kViewpointNoise);
    probabilities_[map] = (map == prior_map_ ? kPriorOdds : 1) * std::exp(-kShortfallCost * excess);
    total += probabilities_[map];
  }
  for (double& each : probabilities_) each /= total;
  const auto likeliest = std::ranges::max_element(probabilities_);
  if (*likeliest > probabilities_[leader_]) leader_ = likeliest - probabilities_.begin();
}

}  // namespace wayfix
