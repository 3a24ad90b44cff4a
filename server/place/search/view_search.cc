#include "server/place/search/view_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wayfix {
namespace {

// The shortlist is long, so that it still holds rivals when many passes go through one spot.
constexpr int kShortlistHits = 200;
constexpr std::size_t kMostRivals = 6;
// The scores of all but the first rival may be reused for this many frames.
constexpr int kRivalScoresLast = 3;
// The likeliest expected stations are always aligned. So is a less likely one at a separate
// location, since a station that is not aligned gets evidence against it.
constexpr int kLeadingExpected = 3;
constexpr int kMaxExpected = 10;
constexpr double kSeparateProbability = 0.02;
// When expected stations are ranked, a unit of code similarity is worth these log odds.
constexpr double kSimilarityPull = 15;
constexpr int kStationsOfPlace = 3;
constexpr int kMaxClimb = 3;
// If an expected station gets this much evidence, the rest of the shortlist is not aligned.
constexpr double kConfirmingEvidence = 4;
// Views of two identical corridors can differ in score by this much, from viewpoint alone.
constexpr float kViewpointNoise = 0.6F;
constexpr int kTwinSteps = 3;

class Searcher {
 public:
  Searcher(const WarpedFrame& frame, const SearchQuery& query)
      : frame_(frame),
        query_(query),
        route_(query.index.route()),
        probes_(frame.encoding.patches) {}

  absl::StatusOr<SearchResult> Run() && {
    ListRivals();
    RETURN_IF_ERROR(CompareExpected());
    const RivalScores& recent = query_.recent;
    bool as_expected = false;
    if (!recent.by_rank.empty() && recent.age < kRivalScoresLast && !query_.options.exhaustive) {
      RETURN_IF_ERROR(CompareRivals(recent.by_rank));
      RETURN_IF_ERROR(Climb());
      as_expected = IsAsExpected() && LeadsClearly();
    }
    RivalScores rival_scores{recent.by_rank, recent.age + 1};
    if (!as_expected) {
      RETURN_IF_ERROR(CompareRivals({}));
      RETURN_IF_ERROR(Climb());
      as_expected = IsAsExpected();
      rival_scores =
          as_expected && LeadsClearly() ? ScoresElsewhereThan(Best().hit.station) : RivalScores{};
    }
    if (!as_expected || query_.options.exhaustive) {
      RETURN_IF_ERROR(CompareShortlist());
      RETURN_IF_ERROR(Climb());
    }
    if (!comparisons_.empty()) RETURN_IF_ERROR(TieTwins());
    std::ranges::stable_sort(comparisons_, std::greater(), &Comparison::evidence);
    return SearchResult{std::move(comparisons_), as_expected, std::move(rival_scores)};
  }

 private:
  Hit HitOf(int station) const { return query_.index.Compare(frame_.encoding.code, station); }
  bool Exists(int station) const {
    return station != kNoStation && query_.topology.Find(route_[station].place) != nullptr;
  }
  Comparison* Find(int station) {
    const auto found = std::ranges::find(comparisons_, station,
                                         [](const Comparison& each) { return each.hit.station; });
    return found == comparisons_.end() ? nullptr : &*found;
  }
  const Comparison& Best() const {
    return *std::ranges::max_element(comparisons_, {}, &Comparison::evidence);
  }

  absl::Status Compare(const Hit& hit) {
    if (!Exists(hit.station) || Find(hit.station) != nullptr) return absl::OkStatus();
    Comparison& comparison = comparisons_.emplace_back(Comparison{.hit = hit});
    if (!query_.options.use_alignment) return absl::OkStatus();
    ASSIGN_OR_RETURN(comparison.alignment, query_.index.Align(probes_, hit.view));
    comparison.pattern = DescribeMatches(*comparison.alignment, probes_);
    return absl::OkStatus();
  }

  // The stations that correspond to `station` in the stretches that are twins of its own.
  std::vector<int> TwinsOf(int station) const {
    std::vector<int> twins;
    for (const int steps : {0, -1, 1, -2, 2, -3, 3}) {
      const int near = route_.Step(station, steps);
      if (near == kNoStation) continue;
      for (const int twin : route_[near].twins) {
        const int opposite = route_.Step(twin, -steps);
        const auto is_beside = [&](int known) { return std::abs(known - opposite) <= kTwinSteps; };
        if (Exists(opposite) && std::ranges::none_of(twins, is_beside)) twins.push_back(opposite);
      }
    }
    return twins;
  }

  void ListRivals() {
    for (const Hit& hit : frame_.shortlist) {
      const auto covers = [&](const Rival& rival) { return rival.Covers(route_, hit.station); };
      if (!Exists(hit.station) || std::ranges::any_of(rivals_, covers)) continue;
      Rival& rival = rivals_.emplace_back(
          hit.station, route_.Around(hit.station, RouteGraph::kLocationSteps), hit.similarity);
      for (const int twin : TwinsOf(hit.station)) {
        std::ranges::copy(route_.Around(twin, RouteGraph::kLocationSteps),
                          std::back_inserter(rival.location));
      }
      std::ranges::sort(rival.location);
      if (rivals_.size() == kMostRivals) break;
    }
  }

  // The likeliest location by its code is always aligned. The others take the scores in `recent`,
  // as far as those go.
  absl::Status CompareRivals(std::span<const float> recent) {
    for (std::size_t rank = 0; rank < rivals_.size(); ++rank) {
      Rival& rival = rivals_[rank];
      if (rank >= 1 && rank <= recent.size() && Find(rival.station) == nullptr) {
        rival.score = recent[rank - 1];
        continue;
      }
      RETURN_IF_ERROR(Compare(HitOf(rival.station)));
      rival.score = Find(rival.station)->score();
    }
    return absl::OkStatus();
  }

  RivalScores ScoresElsewhereThan(int station) const {
    RivalScores scores;
    for (const Rival& rival : rivals_) {
      if (!rival.Covers(route_, station)) scores.by_rank.push_back(rival.score);
    }
    return scores;
  }

  absl::Status CompareExpected() {
    struct Ranked {
      double priority;
      double probability;
      Hit hit;
    };
    std::vector<Ranked> ranking;
    for (const auto& [station, probability] : query_.expectation.stations) {
      const Hit hit = HitOf(station);
      ranking.push_back(
          {std::log(probability) + kSimilarityPull * hit.similarity, probability, hit});
    }
    std::ranges::stable_sort(ranking, std::greater(), &Ranked::priority);
    std::vector<int> chosen;
    for (const auto& [priority, probability, hit] : ranking) {
      const auto nearby = std::ranges::count_if(chosen, [station = hit.station](int other) {
        return std::abs(other - station) <= kLeadingExpected;
      });
      if (std::ssize(chosen) >= kLeadingExpected &&
          (probability < kSeparateProbability || nearby >= kLeadingExpected)) {
        continue;
      }
      chosen.push_back(hit.station);
      RETURN_IF_ERROR(Compare(hit));
      if (chosen.size() == kMaxExpected) break;
    }
    return absl::OkStatus();
  }

  // With a close rival, as among floors built alike, every rival's own score matters.
  bool LeadsClearly() const { return Best().cues[kLead] >= kMostLead; }

  bool IsAsExpected() const {
    return !comparisons_.empty() && Best().evidence >= kConfirmingEvidence &&
           std::ranges::any_of(query_.expectation.stations, [&](const Expectation::Entry& entry) {
             return entry.station == Best().hit.station &&
                    entry.probability >= kSeparateProbability;
           });
  }

  // A first frame, which has nothing else to go by, gets a list twice as long.
  absl::Status CompareShortlist() {
    const std::size_t length = query_.options.shortlist_length * (query_.first_picture ? 2 : 1);
    for (const Hit& hit :
         std::span(frame_.shortlist).first(std::min(length, frame_.shortlist.size()))) {
      RETURN_IF_ERROR(Compare(hit));
    }
    for (const PlaceId place : query_.expectation.places) {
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

  void Weigh() {
    const CueContext context{.route = route_,
                             .rivals = rivals_,
                             .votes = query_.votes,
                             // The votes were cast on the unwarped picture, so they do not count
                             // under a warp.
                             .possible_votes = frame_.warp == Warp{} ? query_.possible_votes : 0,
                             .warp = frame_.warp,
                             .options = query_.options};
    for (Comparison& comparison : comparisons_) {
      comparison.cues = MeasureCues(comparison, comparisons_, context);
      comparison.evidence = query_.weigh(comparison.cues);
    }
  }

  // Follows the pass from the best station for as long as its neighbours are better.
  absl::Status Climb() {
    Weigh();
    for (int step = 0; step < kMaxClimb && !comparisons_.empty(); ++step) {
      const std::size_t count = comparisons_.size();
      RETURN_IF_ERROR(CompareWithNeighbours(Best().hit.station));
      if (comparisons_.size() == count) break;
      Weigh();
    }
    return absl::OkStatus();
  }

  // Of two twins, the one that matches better was merely recorded from a closer viewpoint. That
  // noise must not add up from frame to frame, so a twin within it of the best station gets the
  // same cues.
  absl::Status TieTwins() {
    const int best = Best().hit.station;
    const std::vector<int> twins = TwinsOf(best);
    if (twins.empty()) return absl::OkStatus();
    for (const int twin : twins) RETURN_IF_ERROR(CompareWithNeighbours(twin));
    Weigh();
    for (const int twin : twins) {
      float twin_score = 0;
      for (const int steps : {-1, 0, 1}) {
        if (const Comparison* near = Find(route_.Step(twin, steps)))
          twin_score = std::max(twin_score, near->score());
      }
      if (twin_score < Find(best)->score() - kViewpointNoise) continue;
      for (int steps = -kTwinSteps; steps <= kTwinSteps; ++steps) {
        const int from = route_.Step(best, steps);
        const int to = route_.Step(twin, steps);
        if (Find(from) == nullptr || !Exists(to)) continue;
        if (Find(to) == nullptr) comparisons_.push_back({.hit = HitOf(to)});
        Comparison& copy = *Find(to);
        copy.cues = Find(from)->cues;
        copy.evidence = std::nextafter(Find(from)->evidence, -HUGE_VAL);
        copy.twin = from;
      }
    }
    return absl::OkStatus();
  }

  const WarpedFrame& frame_;
  const SearchQuery& query_;
  const RouteGraph& route_;
  const Probes probes_;
  std::vector<Rival> rivals_;
  std::vector<Comparison> comparisons_;
};

}  // namespace

WarpedFrame::WarpedFrame(Encoding frame, const Warp& frame_warp, const ViewIndex& index)
    : encoding(std::move(frame)),
      warp(frame_warp),
      shortlist(index.Shortlist(encoding.code, kShortlistHits)) {}

absl::StatusOr<SearchResult> SearchViews(const WarpedFrame& frame, const SearchQuery& query) {
  return Searcher(frame, query).Run();
}

}  // namespace wayfix
