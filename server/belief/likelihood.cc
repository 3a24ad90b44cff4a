#include "server/belief/likelihood.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wayfix {
namespace {

// The worth of the other cues at full weight, in units of alignment score.
constexpr float kSimilarityWorth = 2.0F;
constexpr float kVotesWorth = 0.1F;
// How much a station gains from the margins of those just before and after it.
constexpr float kNeighbourWorth = 0.2F;

// Stations this far from the best are somewhere else, and show what chance scores for this frame.
constexpr int kStrangerSteps = 5;
constexpr float kStrangerQuantile = 0.4F;
// The chance measured at training counts as this many strangers.
constexpr float kSurveyStrangers = 2.0F;
// How much of a view's own chance, above that of the others, is held against it.
constexpr float kOwnChanceShare = 0.15F;

// Between twins a lead this small is noise, which must not add up from frame to frame.
constexpr float kTwinTolerance = 0.5F;

// The log of the likelihood ratio is 0 at the even margin. It rises steeply up to the sure one, and
// gently after.
constexpr double kEvenMargin = 0.55;
constexpr double kSteepSlope = 6;
constexpr double kSureMargin = 2.0;
constexpr double kGentleSlope = 3;
// The chance that a frame does not match the station where it was taken.
constexpr double kMiss = 0.03;

double LikelihoodRatio(double margin) {
  return kMiss + std::exp(kSteepSlope * (std::min(margin, kSureMargin) - kEvenMargin) +
                          kGentleSlope * std::max(0.0, margin - kSureMargin));
}

bool Holds(std::span<const int> stations, int station) {
  return std::ranges::find(stations, station) != stations.end();
}

void SortByMargin(std::vector<Comparison>& comparisons) {
  std::ranges::stable_sort(comparisons, std::greater(), &Comparison::margin);
}

// Starts each margin as the alignment score less what chance would give.
void SubtractChance(const RouteGraph& route, std::vector<Comparison>& comparisons) {
  float surveyed = 0;
  for (Comparison& comparison : comparisons) {
    comparison.margin = comparison.alignment->score();
    surveyed += route[comparison.hit.station].chance / comparisons.size();
  }
  SortByMargin(comparisons);
  const int best = comparisons.front().hit.station;
  std::vector<int> familiar = route.Around(best, kStrangerSteps);
  for (const int near : route.Around(best, 2)) {
    for (const int twin : route[near].twins) {
      const std::vector<int> around = route.Around(twin, 2);
      familiar.insert(familiar.end(), around.begin(), around.end());
    }
  }
  std::vector<float> strangers;
  for (const Comparison& comparison : comparisons) {
    if (!Holds(familiar, comparison.hit.station)) strangers.push_back(comparison.margin);
  }
  float chance = surveyed;
  if (const float count = strangers.size(); count > 0) {
    const float seen = strangers[static_cast<int>((1 - kStrangerQuantile) * count)];
    chance += (seen - surveyed) * count / (count + kSurveyStrangers);
  }
  for (Comparison& comparison : comparisons) {
    comparison.margin -=
        chance + kOwnChanceShare * (route[comparison.hit.station].chance - surveyed);
  }
}

float VoteShare(const Cues& cues, PlaceId place) {
  const auto found = std::ranges::find(cues.votes, place, &PlaceVotes::place);
  if (cues.possible_votes == 0) return 1;
  return found == cues.votes.end() ? 0 : static_cast<float>(found->votes) / cues.possible_votes;
}

// Chance matches stand alone; true ones are flanked by others.
void AddNeighbours(const RouteGraph& route, std::vector<Comparison>& comparisons) {
  std::map<int, float> margins;
  for (const Comparison& comparison : comparisons) {
    margins[comparison.hit.station] = std::max(0.0F, comparison.margin);
  }
  for (Comparison& comparison : comparisons) {
    const int station = comparison.hit.station;
    const float own = margins[station];
    for (const int neighbour : {route[station].previous, route[station].next}) {
      if (const auto found = margins.find(neighbour); found != margins.end()) {
        comparison.margin += kNeighbourWorth * std::min(own, found->second);
      }
    }
  }
}

// Raises the twins of the best station, which comes first, towards its margin.
void LevelTwins(const RouteGraph& route, std::vector<Comparison>& comparisons) {
  const std::vector<int> own = route.Around(comparisons.front().hit.station, 3);
  std::set<int> levelled(own.begin(), own.end());
  for (const int near : own) {
    for (const int twin : route[near].twins) {
      const std::vector<int> around = route.Around(twin, 3);
      std::optional<float> lift;
      for (Comparison& comparison : comparisons) {
        if (!Holds(around, comparison.hit.station)) continue;
        if (!lift) lift = std::min(kTwinTolerance, comparisons.front().margin - comparison.margin);
        // Just short of a tie, so that the best stays first.
        if (levelled.insert(comparison.hit.station).second) comparison.margin += 0.99F * *lift;
      }
    }
  }
}

}  // namespace

void JudgeComparisons(const Cues& cues, std::vector<Comparison>& comparisons) {
  if (comparisons.empty()) return;
  const RouteGraph& route = cues.index.route();
  const CueWeights& weights = cues.index.weights();
  for (Comparison& comparison : comparisons) comparison.margin = 0;
  if (cues.options.use_alignment) SubtractChance(route, comparisons);
  // Without the alignment, the others have to do its work.
  const float boost = cues.options.use_alignment ? 1 : 4;
  for (Comparison& comparison : comparisons) {
    if (cues.options.use_shortlist) {
      comparison.margin += boost * kSimilarityWorth * weights.shortlist *
                           (comparison.hit.similarity - cues.least_similarity);
    }
    if (cues.options.use_votes) {
      comparison.margin += boost * kVotesWorth * weights.votes *
                           (VoteShare(cues, route[comparison.hit.station].place) - 1);
    }
  }
  AddNeighbours(route, comparisons);
  SortByMargin(comparisons);
  LevelTwins(route, comparisons);
  SortByMargin(comparisons);
}

Distribution Update(const Distribution& prior, std::span<const Comparison> comparisons,
                    double trust, const ViewIndex& index) {
  const double missed = 1 - trust + trust * kMiss;
  Distribution posterior = prior;
  for (auto& [station, hypothesis] : posterior.stations) hypothesis.probability *= missed;
  for (auto& [place, probability] : posterior.somewhere_in) probability *= missed;
  posterior.anywhere *= missed;
  for (const Comparison& comparison : comparisons) {
    const int station = comparison.hit.station;
    const double gain = trust * (LikelihoodRatio(comparison.margin) - kMiss);
    const auto known = prior.stations.find(station);
    posterior.Add(index, station, gain * prior.At(index.route(), station),
                  known == prior.stations.end() ? 0 : known->second.speed);
  }
  posterior.Tidy();
  return posterior;
}

}  // namespace wayfix
