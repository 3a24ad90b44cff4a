#include "server/place/search/match_history.h"

#include <algorithm>
#include <set>

namespace wayfix {
namespace {

constexpr int kPictures = 8;
// A camera moves up to this many stations from one picture to the next, and less on average.
constexpr int kMostSteps = 3;
constexpr int kMostMeanSteps = 2;
constexpr float kTrailGain = 0.4F;

}  // namespace

MatchHistory::Trail MatchHistory::TrailTo(int station) const {
  Trail best;
  for (auto near = trails_.lower_bound(station - kMostSteps);
       near != trails_.end() && near->first <= station + kMostSteps; ++near) {
    if (near->second.lead > best.lead) best = near->second;
  }
  return best;
}

void MatchHistory::AddCues(std::span<Comparison> comparisons) const {
  if (empty()) return;
  for (Comparison& comparison : comparisons) {
    // A station that took its cues from a twin takes that twin's history too.
    const int station = comparison.twin != kNoStation ? comparison.twin : comparison.hit.station;
    std::set<int> on_its_way;
    int beside = 0;
    for (int age = 0; age < std::ssize(leaders_); ++age) {
      const int steps = std::abs(leaders_[age] - station);
      if (steps <= kMostSteps + age * kMostMeanSteps) on_its_way.insert(leaders_[age]);
      if (steps <= RouteGraph::kLocationSteps / 2) ++beside;
    }
    const Trail trail = TrailTo(station);
    PlaceCues& cues = comparison.cues;
    cues[kHasHistory] = 1;
    cues[kAdvance] = static_cast<float>(on_its_way.size()) / kPictures;
    cues[kStale] = static_cast<float>(beside) / kPictures;
    cues[kLeadTrail] = trail.lead;
    cues[kScoreTrail] = trail.score;
  }
}

MatchHistory MatchHistory::Then(std::span<const Comparison> comparisons) const {
  MatchHistory next;
  next.leaders_ = leaders_;
  if (comparisons.empty()) return next;
  for (const Comparison& comparison : comparisons) {
    Trail& trail = next.trails_[comparison.hit.station] = TrailTo(comparison.hit.station);
    trail.lead += kTrailGain * ((comparison.cues[kLead] + 1) / 2 - trail.lead);
    trail.score += kTrailGain * (std::max(0.0F, comparison.cues[kScore]) - trail.score);
  }
  const Comparison& leader = *std::ranges::max_element(comparisons, {}, &Comparison::score);
  next.leaders_.insert(next.leaders_.begin(), leader.hit.station);
  if (next.leaders_.size() > kPictures) next.leaders_.pop_back();
  return next;
}

}  // namespace wayfix
