#include "server/place/views/survey.h"

#include <algorithm>
#include <set>

namespace wayfix {
namespace {

constexpr int kSurveyedHits = 160;
// Stations this close along a pass show the same things.
constexpr int kOwnSteps = 4;
constexpr int kChanceSamples = 7;
constexpr int kMinChanceSamples = 3;
// A view that matches its mirror image better than this is symmetrical, which is not chance.
constexpr float kMostMirrorChance = 4.0F;

// The best hit of each visit to a similar-looking spot, leaving out the view's own visit.
std::vector<Hit> OtherVisits(const ViewIndex& index, int station, const FrameCode& code) {
  std::set<int> covered;
  const auto cover = [&](int center, int reach) {
    for (int steps = -reach; steps <= reach; ++steps) {
      covered.insert(index.route().Step(center, steps));
    }
  };
  cover(station, kOwnSteps);
  std::vector<Hit> visits;
  for (const Hit& hit : index.Shortlist(code, kSurveyedHits)) {
    if (!covered.contains(hit.station)) visits.push_back(hit);
    cover(hit.station, 2);
  }
  return visits;
}

}  // namespace

absl::StatusOr<Survey> SurveyStation(const ViewIndex& index, int station, const Encoding& view,
                                     const std::function<absl::StatusOr<Encoding>()>& mirrored) {
  const RouteGraph& route = index.route();
  const Probes probes(view.patches);
  Survey survey{.chance = kUsualChance};
  if (route[station].previous != kNoStation) {
    ASSIGN_OR_RETURN(const Alignment alignment, index.Align(probes, route[station].first_view - 1));
    survey.previous_score = alignment.score();
  }

  std::vector<std::pair<float, ViewId>> scores;
  std::vector<float> chance_scores;
  std::set<PlaceId> places_met = {route[station].place};
  for (const Hit& hit : OtherVisits(index, station, view.code)) {
    // Each place gives one sample, or many recordings of the next place would raise the chance
    // score.
    const bool new_place = places_met.insert(route[hit.station].place).second;
    if (!new_place && scores.size() >= survey.lookalikes.size()) continue;
    ASSIGN_OR_RETURN(const Alignment alignment, index.Align(probes, hit.view));
    scores.emplace_back(alignment.score(), index.IdOf(hit.view));
    if (new_place) chance_scores.push_back(alignment.score());
    if (chance_scores.size() == kChanceSamples) break;
  }
  if (chance_scores.size() < kMinChanceSamples) {
    // A mirror image has the site's kind of texture but matches no real spot, so it measures
    // chance.
    ASSIGN_OR_RETURN(const Encoding mirror, mirrored());
    ASSIGN_OR_RETURN(const Alignment alignment,
                     index.Align(Probes(mirror.patches), route[station].first_view));
    chance_scores.resize(kMinChanceSamples,
                         std::clamp(alignment.score(), kUsualChance, kMostMirrorChance));
  }
  std::ranges::sort(chance_scores);
  survey.chance = std::max(chance_scores[chance_scores.size() / 2], 1.0F);

  std::ranges::sort(scores, std::greater());
  for (std::size_t i = 0; i < std::min(scores.size(), survey.lookalikes.size()); ++i) {
    if (scores[i].first < std::min(survey.chance, kUsualChance) + kLookalikeMargin) break;
    std::tie(survey.lookalike_scores[i], survey.lookalikes[i]) = scores[i];
  }
  return survey;
}

}  // namespace wayfix
