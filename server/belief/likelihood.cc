#include "server/belief/likelihood.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wayfix {
namespace {

// The worth of the other cues at full weight, in units of alignment score.
constexpr float kSimilarityWorth = 3.5F;
constexpr float kVotesWorth = 0.2F;
// How much a station gains from the margins of those just before and after it.
constexpr float kNeighbourWorth = 0.25F;

// Stations this far from the best are somewhere else, and show what chance scores for this frame.
constexpr int kStrangerSteps = 5;
constexpr float kStrangerQuantile = 0.4F;
// The chance measured at training counts as this many strangers.
constexpr float kSurveyStrangers = 2.0F;
// How much of a view's own chance, above that of the others, is held against it.
constexpr float kOwnChanceShare = 0.3F;

// The stretch about a station over which its twins keep pace with it.
constexpr int kTwinSteps = 3;
// Just short of a tie, so that the better match stays first.
constexpr double kTwinPace = 0.98;

// A margin speaks for a mirage below the greater of these, and against one above.
constexpr double kMirageMargin = 1.3;
constexpr double kMirageShareOfUsual = 0.6;
// In a map whose places look alike, the first rises by this much of its excess chance score.
constexpr double kMirageOfSameness = 1.1;
// It falls again towards this chance score. So many views are then alike that the strangers on a
// shortlist are themselves as good as any mirage.
constexpr float kCrowdedChance = 5.1F;
// The slopes of the log of those odds. Night and winter also give low margins, so those say less.
constexpr double kMirageSlope = 1.2;
constexpr double kRealSlope = 4;

// The log of the likelihood ratio is 0 at the even margin. It rises steeply up to the sure one, and
// gently after.
constexpr double kEvenMargin = 0.45;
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

double SumOver(const Distribution& distribution, std::span<const int> stations) {
  double sum = 0;
  for (const int station : stations) {
    const auto found = distribution.stations.find(station);
    if (found != distribution.stations.end()) sum += found->second.probability;
  }
  return sum;
}

// Between twins, the better match is only the one recorded from nearer the same spot. That noise
// must not add up from frame to frame, so the best station's twins gain as much as it did.
void KeepTwinsLevel(int best, const Distribution& prior, const ViewIndex& index,
                    Distribution& posterior) {
  const RouteGraph& route = index.route();
  const auto prior_around = [&](std::span<const int> stations) {
    return prior.At(route, stations.front()) + SumOver(prior, stations.subspan(1));
  };
  const std::vector<int> own = route.Around(best, kTwinSteps);
  const double gain = kTwinPace * SumOver(posterior, own) / prior_around(own);
  std::set<int> levelled(own.begin(), own.end());
  for (const int near : own) {
    for (const int twin : route[near].twins) {
      const int opposite =
          route.Step(near, best - near) == best ? route.Step(twin, best - near) : twin;
      if (opposite == kNoStation || levelled.contains(opposite)) continue;
      const std::vector<int> around = route.Around(opposite, kTwinSteps);
      levelled.insert(around.begin(), around.end());
      const auto known = posterior.stations.find(best);
      posterior.Add(index, opposite, gain * prior_around(around) - SumOver(posterior, around),
                    known == posterior.stations.end() ? 0 : known->second.speed);
    }
  }
}

}  // namespace

void JudgeComparisons(const Cues& cues, std::vector<Comparison>& comparisons) {
  if (comparisons.empty()) return;
  const RouteGraph& route = cues.index.route();
  for (Comparison& comparison : comparisons) comparison.margin = 0;
  if (cues.options.use_alignment) SubtractChance(route, comparisons);
  // Without the alignment, the others have to do its work.
  const float boost = cues.options.use_alignment ? 1 : 2.5F;
  for (Comparison& comparison : comparisons) {
    if (cues.options.use_shortlist) {
      comparison.margin +=
          boost * kSimilarityWorth * (comparison.hit.similarity - cues.least_similarity);
    }
    if (cues.options.use_votes) {
      comparison.margin +=
          boost * kVotesWorth * 0.5F * (VoteShare(cues, route[comparison.hit.station].place) - 1);
    }
  }
  AddNeighbours(route, comparisons);
  SortByMargin(comparisons);
}

double MirageMargin(const RouteGraph& route) {
  const float chance = route.mean_chance();
  return kMirageMargin + kMirageOfSameness * std::max(0.0F, std::min(chance - kUsualChance,
                                                                     kCrowdedChance - chance));
}

Distribution Update(const Distribution& prior, std::span<const Comparison> comparisons,
                    const Reading& reading, const ViewIndex& index) {
  const double missed = 1 - reading.trust + reading.trust * kMiss;
  Distribution posterior = prior;
  for (auto& [station, hypothesis] : posterior.stations) hypothesis.probability *= missed;
  for (auto& [place, probability] : posterior.somewhere_in) probability *= missed;
  for (auto& [station, probability] : posterior.mirages) probability *= missed;
  posterior.anywhere *= missed;

  if (comparisons.empty()) {
    posterior.Tidy();
    return posterior;
  }
  const double mirage_margin =
      std::max(MirageMargin(index.route()), kMirageShareOfUsual * reading.usual_margin);
  for (const Comparison& comparison : comparisons) {
    const int station = comparison.hit.station;
    // What a camera finds while it faces an unmapped way is mostly a resemblance.
    const double margin = reading.trust * comparison.margin;
    const double gain = reading.trust * (LikelihoodRatio(margin) - kMiss);
    const double excess = margin - mirage_margin;
    const double real_odds = std::exp(excess * (excess > 0 ? kRealSlope : kMirageSlope));
    const auto known = prior.stations.find(station);
    posterior.Add(index, station, gain * prior.At(index.route(), station),
                  known == prior.stations.end() ? kUsualSpeed : known->second.speed);
    posterior.mirages[station] += gain / real_odds * prior.MirageAt(index.route(), station);
  }
  KeepTwinsLevel(comparisons.front().hit.station, prior, index, posterior);
  posterior.Tidy();
  return posterior;
}

}  // namespace wayfix
