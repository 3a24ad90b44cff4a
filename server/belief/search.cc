#include "server/belief/search.h"

#include <algorithm>
#include <cmath>

namespace wayfix {
namespace {

// Of the stations that the belief expects, the first few are always aligned. Others are if they
// stand for a location of their own, which would otherwise lose by default.
constexpr int kLeadingExpected = 3;
constexpr int kMaxExpected = 10;
constexpr double kMinExpected = 0.003;
// How strongly the similarity of codes reorders them.
constexpr double kSimilarityPull = 15;
// Places this likely, as by a pose belief, have their best stations aligned.
constexpr double kMinPlaceProbability = 0.1;
constexpr int kStationsOfPlace = 3;
// A frame confirms the belief with this margin at a station that had this probability.
constexpr float kConfirmingMargin = 1.3F;
constexpr double kConfirmingPrior = 0.02;
// The more lookalikes a map has, the smaller all margins. A smaller one still confirms the belief
// if the shortlist's first few cannot do better.
constexpr float kUnbeatenMargin = 0.8F;
constexpr std::size_t kChallengers = 6;
constexpr int kMaxClimb = 3;

constexpr int kWarpedViews = 4;
constexpr float kRollStepRad = 0.13F;
constexpr float kZoomStep = 1.2F;
constexpr int kRollSteps = 2;
constexpr int kZoomSteps = 3;
// Parallax and chance also favour one warp or another, by less than this score.
constexpr float kWarpGain = 0.2F;

class Searcher {
 public:
  explicit Searcher(const SearchInput& input)
      : input_(input),
        index_(input.cues.index),
        route_(index_.route()),
        probes_(input.frame.patches) {}

  absl::StatusOr<Search> Run() {
    RETURN_IF_ERROR(CompareExpected());
    if (!comparisons_.empty()) {
      RETURN_IF_ERROR(CompareRivals());
      RETURN_IF_ERROR(Climb());
      const Comparison& best = comparisons_.front();
      if (best.margin >= kConfirmingMargin &&
          input_.prior.At(route_, best.hit.station) >= kConfirmingPrior) {
        return Search{.comparisons = std::move(comparisons_), .confirmed_belief = true};
      }
      ASSIGN_OR_RETURN(const bool unbeaten, WithstandsChallengers(best.hit.station));
      if (unbeaten) return Search{.comparisons = std::move(comparisons_), .confirmed_belief = true};
    }
    for (const Hit& hit : input_.shortlist) RETURN_IF_ERROR(Compare(hit));
    RETURN_IF_ERROR(CompareLikelyPlaces());
    RETURN_IF_ERROR(Climb());

    return Search{.comparisons = std::move(comparisons_)};
  }

 private:
  int ComparedAmong(std::span<const int> stations) const {
    return std::ranges::count_if(comparisons_, [&](const Comparison& comparison) {
      return std::ranges::find(stations, comparison.hit.station) != stations.end();
    });
  }

  Hit HitOf(int station) const { return index_.Compare(input_.frame.code, station); }

  absl::Status Compare(const Hit& hit) {
    if (ComparedAmong({&hit.station, 1}) > 0 ||
        input_.topology.Find(route_[hit.station].place) == nullptr) {
      return absl::OkStatus();
    }
    Comparison& comparison = comparisons_.emplace_back(Comparison{.hit = hit});
    if (input_.cues.options.use_alignment) {
      ASSIGN_OR_RETURN(comparison.alignment, index_.Align(probes_, hit.view));
    }
    return absl::OkStatus();
  }

  absl::Status CompareExpected() {
    std::vector<std::pair<double, Hit>> expected;
    for (const auto& [station, hypothesis] : input_.prior.stations) {
      if (hypothesis.probability < kMinExpected) continue;
      const Hit hit = HitOf(station);
      expected.emplace_back(std::log(hypothesis.probability) + kSimilarityPull * hit.similarity,
                            hit);
    }
    std::ranges::stable_sort(expected, std::greater(), &std::pair<double, Hit>::first);
    for (const auto& [priority, hit] : expected) {
      const int count = std::ssize(comparisons_);
      if (count == kMaxExpected) break;
      if (count < kLeadingExpected || (input_.prior.At(route_, hit.station) >= kConfirmingPrior &&
                                       ComparedAmong(route_.Around(hit.station, 3)) < 3)) {
        RETURN_IF_ERROR(Compare(hit));
      }
    }
    return absl::OkStatus();
  }

  // The shortlist's leader, and its best station somewhere else: a check on the belief, and a
  // sample of chance.
  absl::Status CompareRivals() {
    RETURN_IF_ERROR(Compare(input_.shortlist.front()));
    for (const Hit& hit : input_.shortlist) {
      if (ComparedAmong(route_.Around(hit.station, 5)) == 0) return Compare(hit);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> WithstandsChallengers(int station) {
    if (input_.prior.At(route_, station) < kConfirmingPrior) return false;
    for (const Hit& hit : input_.shortlist.first(std::min(input_.shortlist.size(), kChallengers))) {
      RETURN_IF_ERROR(Compare(hit));
    }
    RETURN_IF_ERROR(Climb());
    const Comparison& best = comparisons_.front();
    return best.hit.station == station && best.margin >= kUnbeatenMargin;
  }

  absl::Status CompareLikelyPlaces() {
    for (const auto& [place, probability] : input_.prior.somewhere_in) {
      if (probability < kMinPlaceProbability) continue;
      std::vector<Hit> hits;
      for (const int station : route_.StationsOf(place)) hits.push_back(HitOf(station));
      std::ranges::stable_sort(hits, std::greater(), &Hit::similarity);
      hits.resize(std::min<std::size_t>(hits.size(), kStationsOfPlace));
      for (const Hit& hit : hits) RETURN_IF_ERROR(Compare(hit));
    }
    return absl::OkStatus();
  }

  absl::Status CompareWithNeighbours(int station) {
    for (const int near : {station, route_[station].previous, route_[station].next}) {
      if (near != kNoStation) RETURN_IF_ERROR(Compare(HitOf(near)));
    }
    return absl::OkStatus();
  }

  // Follows the pass from the best station for as long as its neighbours are better.
  absl::Status Climb() {
    JudgeComparisons(input_.cues, comparisons_);
    for (int step = 0; step < kMaxClimb && !comparisons_.empty(); ++step) {
      const std::size_t count = comparisons_.size();
      RETURN_IF_ERROR(CompareWithNeighbours(comparisons_.front().hit.station));
      if (comparisons_.size() == count) break;
      JudgeComparisons(input_.cues, comparisons_);
    }
    return absl::OkStatus();
  }

  const SearchInput& input_;
  const ViewIndex& index_;
  const RouteGraph& route_;
  const Probes probes_;
  std::vector<Comparison> comparisons_;
};

}  // namespace

absl::StatusOr<Search> SearchViews(const SearchInput& input) { return Searcher(input).Run(); }

std::optional<Warp> ProposeWarp(std::span<const Comparison> comparisons) {
  float best_score = 0;
  for (const Comparison& comparison : comparisons) {
    if (!comparison.alignment) return std::nullopt;
    best_score = std::max(best_score, comparison.alignment->score() + kWarpGain);
  }
  std::optional<Warp> best;
  for (const Comparison& comparison :
       comparisons.first(std::min<std::size_t>(comparisons.size(), kWarpedViews))) {
    for (int roll = -kRollSteps; roll <= kRollSteps; ++roll) {
      for (int zoom = -kZoomSteps; zoom <= kZoomSteps; ++zoom) {
        const Warp warp{roll * kRollStepRad, static_cast<float>(std::pow(kZoomStep, zoom))};
        if (const float score = comparison.alignment->ScoreIfWarped(warp); score > best_score) {
          best_score = score;
          best = warp;
        }
      }
    }
  }
  return best;
}

}  // namespace wayfix
