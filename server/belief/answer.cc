#include "server/belief/answer.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wayfix {
namespace {

// A candidate's probability covers the stations this near.
constexpr int kNearSteps = 2;
// Stations this near are the skirts of one location, never a rival to it.
constexpr int kLocationSteps = 5;
constexpr int kMaxCandidates = 10;
constexpr int kSimilarViews = 10;
constexpr double kLocalizedProbability = 0.9;
// The filter leans towards being off the map, so that resemblances cannot build up in it. An answer
// gives that this weight, which brings its probabilities in line with how often it is right.
constexpr double kOffMapWeight = 0.6;
// A second location with this share of the first's probability makes the answer ambiguous.
constexpr double kRivalShare = 0.1;

// The factor for a place doubles with each so many inliers, up to the limit.
constexpr double kInliersToDouble = 10;
constexpr double kMaxLandmarkFactor = 16;

struct Location {
  int station = kNoStation;
  double near = 0;   // The probability within kNearSteps.
  double total = 0;  // That within kLocationSteps.
};

// Takes the most probable station with all around it, and again from what is left.
std::vector<Location> FindLocations(const Distribution& distribution, const RouteGraph& route) {
  std::map<int, double> left;
  for (const auto& [station, hypothesis] : distribution.stations) {
    left[station] = hypothesis.probability;
  }
  const auto take = [&](int center, int steps) {
    double sum = 0;
    for (const int station : route.Around(center, steps)) {
      if (const auto taken = left.extract(station)) sum += taken.mapped();
    }
    return sum;
  };
  std::vector<Location> locations;
  while (!left.empty() && locations.size() < kMaxCandidates) {
    const int station =
        std::ranges::max_element(left, {}, [](const auto& entry) { return entry.second; })->first;
    const double near = take(station, kNearSteps);
    locations.push_back({station, near, near + take(station, kLocationSteps)});
  }
  std::ranges::stable_sort(locations, std::greater(), &Location::total);
  return locations;
}

Candidate CandidateAt(const Location& location, std::span<const Comparison> comparisons,
                      const ViewIndex& index) {
  const Station& station = index.route()[location.station];
  Candidate candidate{.place = station.place,
                      .view = index.IdOf(station.first_view),
                      .probability = std::min(1.0, location.near)};
  for (const Comparison& comparison : comparisons) {
    if (comparison.hit.station != location.station) continue;
    candidate.view = index.IdOf(comparison.hit.view);
    if (comparison.alignment) {
      candidate.heading_offset_rad = comparison.alignment->HeadingOffsetRad();
    }
  }
  return candidate;
}

// Locations in one place never compete: whichever is right, the place is.
FrameStatus StatusOf(std::span<const Location> locations, const RouteGraph& route) {
  if (locations.empty()) return FrameStatus::kUnknownPlace;
  double leading = 0;
  double rivals = 0;
  for (const Location& location : locations) {
    const bool same_place = route[location.station].place == route[locations[0].station].place;
    (same_place ? leading : rivals) += location.total;
  }
  if (leading >= kLocalizedProbability) return FrameStatus::kLocalized;
  return leading + rivals > 0.5 && rivals >= kRivalShare * leading ? FrameStatus::kAmbiguous
                                                                   : FrameStatus::kUnknownPlace;
}

}  // namespace

void Summarize(const Distribution& distribution, std::span<const Comparison> comparisons,
               const ViewIndex& index, PlaceAnswer& answer) {
  std::vector<Location> locations = FindLocations(distribution, index.route());
  const double total = 1 - (1 - kOffMapWeight) * distribution.OffMap();
  for (Location& location : locations) {
    location.near /= total;
    location.total /= total;
  }
  answer.status = StatusOf(locations, index.route());
  answer.off_map_probability = kOffMapWeight * distribution.OffMap() / total;
  // However lost, the frame has a best guess.
  if (locations.empty() && !comparisons.empty()) locations.push_back({comparisons[0].hit.station});
  for (const Location& location : locations) {
    answer.candidates.push_back(CandidateAt(location, comparisons, index));
  }
  if (answer.status == FrameStatus::kLocalized) answer.place = answer.candidates.front().place;
  for (const Comparison& comparison : comparisons) {
    if (answer.similar_views.size() == kSimilarViews) break;
    answer.similar_views.push_back(index.IdOf(comparison.hit.view));
  }
}

void FavourLandmarks(std::span<const LandmarkEvidence> landmarks, const RouteGraph& route,
                     Distribution& distribution) {
  if (landmarks.empty()) return;
  std::map<PlaceId, int> inliers;
  for (const LandmarkEvidence& landmark : landmarks) inliers[landmark.place] += landmark.inliers;
  // A twin has the same things in it, whether or not they were learned or searched for there.
  std::map<PlaceId, int> shared = inliers;
  for (const auto& [station, hypothesis] : distribution.stations) {
    for (const int twin : route[station].twins) {
      if (const auto found = inliers.find(route[twin].place); found != inliers.end()) {
        shared[hypothesis.place] = std::max(shared[hypothesis.place], found->second);
      }
    }
  }
  distribution.Scale([&](PlaceId place) {
    const auto found = shared.find(place);
    if (found == shared.end()) return 1.0;
    return std::min(kMaxLandmarkFactor, std::exp2(found->second / kInliersToDouble));
  });
}

void SummarizeVotes(PlaceAnswer& answer) {
  for (const PlaceVotes& entry : answer.votes) {
    if (answer.candidates.size() == kMaxCandidates) break;
    const double share =
        answer.possible_votes == 0 ? 1 : static_cast<double>(entry.votes) / answer.possible_votes;
    answer.candidates.push_back({.place = entry.place, .probability = share});
  }
  const bool unanimous = !answer.votes.empty() && answer.votes[0].votes == answer.possible_votes;
  answer.status = unanimous ? FrameStatus::kLocalized : FrameStatus::kAmbiguous;
  if (unanimous) answer.place = answer.votes[0].place;
}

}  // namespace wayfix
