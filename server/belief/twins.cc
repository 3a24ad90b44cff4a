#include "server/belief/twins.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace wayfix {
namespace {

// A larger difference is no accident of the survey: the camera was expected at another part of it.
constexpr double kMostTwinCorrection = 1.5;

double LogLikelihoodAt(std::span<const int> location, const Distribution& prior,
                       const Evidence& appearance, const RouteGraph& route) {
  double joint = 0;
  double total = 0;
  for (const int station : location) {
    const auto entry = std::ranges::find(appearance.stations, station, &Evidence::Entry::station);
    const double weight = prior.At(route, station) + 1e-12;
    joint += weight *
             std::exp(entry == appearance.stations.end() ? appearance.elsewhere : entry->log_ratio);
    total += weight;
  }
  return std::log(joint / total);
}

}  // namespace

void EqualizeTwins(int best, std::span<const int> twins, const Distribution& prior,
                   const Evidence& appearance, const RouteGraph& route, Evidence& evidence) {
  const std::vector<int> at_best = route.Around(best, RouteGraph::kLocationSteps);
  const double of_best = LogLikelihoodAt(at_best, prior, appearance, route);
  for (const int twin : twins) {
    const std::vector<int> at_twin = route.Around(twin, RouteGraph::kLocationSteps);
    const double correction =
        std::clamp(of_best - LogLikelihoodAt(at_twin, prior, appearance, route),
                   -kMostTwinCorrection, kMostTwinCorrection);
    for (auto& [station, log_ratio] : evidence.stations) {
      if (std::ranges::binary_search(at_twin, station) &&
          !std::ranges::binary_search(at_best, station)) {
        log_ratio += correction;
      }
    }
  }
}

}  // namespace wayfix
