#include "server/place/search/place_cues.h"

#include <algorithm>
#include <cmath>

namespace wayfix {
namespace {

// With fewer rivals than this, the chance score measured at training stands in for the rest.
constexpr std::size_t kLeastRivals = 3;

float Median(std::vector<float> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The frame's scores at the rivals that do not cover a given station.
struct Background {
  float usual_score = 0;
  float best_score = 0;
  float similarity = 0;
  int rivals = 0;
};

Background BackgroundOf(int station, const CueContext& context) {
  std::vector<float> scores;
  std::vector<float> similarities;
  for (const Rival& rival : context.rivals) {
    if (rival.Covers(context.route, station)) continue;
    scores.push_back(rival.score);
    similarities.push_back(rival.similarity);
  }
  const int rivals = static_cast<int>(scores.size());
  const std::size_t count = std::max(scores.size(), kLeastRivals);
  scores.resize(count, context.route[station].chance);
  similarities.resize(count, 0);
  return {Median(scores), std::ranges::max(scores), Median(similarities), rivals};
}

// The best score of another view of the same things.
float FlankingScore(int station, std::span<const Comparison> comparisons, const RouteGraph& route) {
  const Station& here = route[station];
  float best = 0;
  for (const Comparison& other : comparisons) {
    const int near = other.hit.station;
    if (near == here.previous || near == here.next ||
        std::ranges::count(here.same_spot, near) > 0) {
      best = std::max(best, other.score());
    }
  }
  return best;
}

float LostVoteShare(PlaceId place, const CueContext& context) {
  if (context.possible_votes == 0) return 0;
  const auto found = std::ranges::find(context.votes, place, &PlaceVotes::place);
  const int votes = found == context.votes.end() ? 0 : found->votes;
  return 1 - static_cast<float>(votes) / context.possible_votes;
}

}  // namespace

bool Rival::Covers(const RouteGraph& route, int other) const {
  return std::ranges::binary_search(location, other) || route.MayCoincide(station, other);
}

PlaceCues MeasureCues(const Comparison& comparison, std::span<const Comparison> comparisons,
                      const CueContext& context) {
  const int id = comparison.hit.station;
  const Station& station = context.route[id];
  const Background background = BackgroundOf(id, context);

  PlaceCues cues{};
  if (context.options.use_shortlist)
    cues[kSimilarity] = comparison.hit.similarity - background.similarity;
  if (context.options.use_votes) cues[kLostVotes] = LostVoteShare(station.place, context);
  if (!comparison.alignment) {
    // Marked as compared, the station would count as one that was aligned and matched nothing. The
    // model gives codes little weight of their own, so they stand in for the score, steeply enough
    // to rank the stations.
    constexpr float kScorePerSimilarity = 20;
    cues[kMargin] = cues[kScore] = kScorePerSimilarity * cues[kSimilarity];
    return cues;
  }

  cues[kCompared] = 1;
  cues[kRivals] = background.rivals;
  cues[kChance] = station.chance - kUsualChance;
  cues[kAliasing] = context.route.aliasing();
  cues[kMagnified] = std::pow(std::max(0.0F, std::log(context.warp.zoom)), 2.0F);
  const float score = comparison.score();
  const float margin = score - background.usual_score;
  cues[kMargin] = margin;
  cues[kLead] = std::clamp(score - background.best_score, -kMostLead, kMostLead);
  // A neighbouring view counts for no more than this view's own score.
  cues[kFlanking] =
      std::clamp(FlankingScore(id, comparisons, context.route) - background.usual_score, 0.0F,
                 std::max(0.0F, margin));
  cues[kUnderLookalike] = std::min(0.0F, score - station.lookalike);
  if (station.neighbour > 0)
    cues[kOverNeighbour] = std::clamp(score - station.neighbour, -2.0F, 1.0F);
  cues[kScore] = score - kUsualChance;
  const MatchPattern& pattern = comparison.pattern;
  cues[kOverlap] = pattern.overlap;
  cues[kCoverage] = pattern.coverage;
  cues[kEvenness] = pattern.evenness;
  cues[kPeakShare] = pattern.peak_share;
  cues[kCoherence] = pattern.coherence;
  cues[kLikeness] = pattern.likeness;
  cues[kEyeLevel] = pattern.eye_level;
  cues[kEyeLevelLack] = pattern.eye_level_lack;
  cues[kConcentration] = pattern.concentration;
  return cues;
}

}  // namespace wayfix
