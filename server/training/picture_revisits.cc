#include "server/training/picture_revisits.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "common/lru_cache.h"
#include "server/place/views/alignment.h"
#include "server/place/views/view_record.h"
#include "server/training/sequence_matching.h"
#include "server/training/survey_encoder.h"

namespace wayfix {
namespace {

constexpr std::size_t kRevisitCacheBytes = 64 << 20;
// A pass comes back only after leaving for this many steps.
constexpr int kAwaySteps = 10;
// Lookalikes this many steps apart are one visit.
constexpr int kVisitSteps = 2;
constexpr std::size_t kBestSteps = 4;
constexpr std::size_t kVisits = 4;
constexpr std::size_t kStrangers = 4;

// Likeness is in units of alignment score, to which the codes' similarity adds at this rate.
constexpr float kSimilarityWorth = 3.5F;
// A match speaks for a revisit once it is this far above chance.
constexpr float kMarginOverChance = 0.5F;
// Where a site repeats itself, and so chance is high, colours must agree too. This much more is
// asked for each unit of excess chance, if they have nothing in common.
constexpr float kColourWorth = 2;
// Within a pass the light is the same, so a revisit is nearly as good as the step before.
constexpr float kSameLightSlack = 1.2F;
// No more than this is ever asked, nor more than the step before gives if that is kClearLikeness.
constexpr float kSureLikeness = 6.5F;
constexpr float kClearLikeness = 5.5F;
// In another season or by night, good matches reach about this, and many views match nothing. The
// better a pass's good matches are, the more a view without one speaks for new ground.
constexpr float kOtherLightLikeness = 5;
constexpr float kUnmatchedInOtherLight = -0.1F;
constexpr float kUnmatchedPerLikeness = -0.25F;

struct Comparison {
  StepEvidence evidence;
  float best_likeness = 0;
};

class PictureMatcher {
 public:
  PictureMatcher(const TrainingRun& run, const ViewEncoder& encoder,
                 std::span<const FrameCode> codes, std::span<const RouteStep> route)
      : run_(run), encoder_(encoder), codes_(codes), route_(route) {}

  bool InOnePass(int a, int b) const { return route_[a].view->pass == route_[b].view->pass; }

  bool MayRevisit(int step, int other) const {
    if (other < 0 || other >= std::ssize(route_)) return false;
    const View& known = *route_[other].view;
    return (known.place || other < step) &&
           !(known.map_from_camera && route_[step].view->map_from_camera) &&
           (!InOnePass(step, other) || std::abs(step - other) >= kAwaySteps);
  }

  absl::StatusOr<Comparison> Compare(int step) {
    const std::vector<int> ranked = Lookalikes(step);
    std::vector<int> eligible = ranked;
    std::erase_if(eligible, [&](int other) { return !MayRevisit(step, other); });
    if (eligible.empty()) return Comparison{};
    ASSIGN_OR_RETURN(const auto patches, PatchesOf(step));
    const Probes probes(*patches);
    StepEvidence likeness;
    for (const int other : eligible | std::views::take(kBestSteps)) likeness[other] = 0;
    for (const int other : OnePerVisit(eligible, kVisits)) likeness[other] = 0;
    for (auto& [other, value] : likeness) {
      ASSIGN_OR_RETURN(value, Likeness(step, probes, other));
    }
    const auto [match, best] =
        *std::ranges::max_element(likeness, {}, &StepEvidence::value_type::second);
    ASSIGN_OR_RETURN(const float chance, Chance(step, probes, match, ranked));
    float of_last = kSureLikeness;
    if (step > 0 && InOnePass(step, step - 1)) {
      ASSIGN_OR_RETURN(of_last, Likeness(step, probes, step - 1));
    }
    for (auto& [other, value] : likeness) value -= Asked(step, other, chance, of_last);
    return Comparison{std::move(likeness), best};
  }

  // 1 if the scene has grown since the step before, -1 if it has shrunk, and else 0.
  absl::StatusOr<int> Approach(int step) {
    constexpr float kZoom = 1.1F;
    ASSIGN_OR_RETURN(const auto now, PatchesOf(step));
    ASSIGN_OR_RETURN(const auto before, PatchesOf(step - 1));
    const Alignment alignment{Probes(*now), PackedPatches(*before)};
    const float lead =
        alignment.ScoreIfWarped({.zoom = 1 / kZoom}) - alignment.ScoreIfWarped({.zoom = kZoom});
    return (lead > 0 ? 1 : 0) - (lead < 0 ? 1 : 0);
  }

 private:
  absl::StatusOr<std::shared_ptr<const Patches>> PatchesOf(int step) {
    if (std::shared_ptr<const Patches> cached = patches_.Find(step)) return cached;
    ASSIGN_OR_RETURN(Encoding encoding, EncodeView(run_, encoder_, *route_[step].view));
    const auto patches = std::make_shared<const Patches>(std::move(encoding.patches));
    patches_.Put(step, patches, patches->descriptors.size());
    return patches;
  }

  float Similarity(int a, int b) const { return codes_[a].Similarity(codes_[b].signs); }

  // The steps that are most like `step`, best first. Down a long corridor a view resembles all
  // those before it, so a step of the same pass counts only if the pass has looked much less
  // similar in between.
  std::vector<int> Lookalikes(int step) const {
    std::vector<std::pair<float, int>> ranked;
    for (const int direction : {-1, 1}) {
      float least_between = 1;
      for (int other = step + direction; other >= 0 && other < std::ssize(route_);
           other += direction) {
        const float similarity = Similarity(step, other);
        if (!InOnePass(step, other) ||
            (std::abs(step - other) >= kAwaySteps && least_between < similarity / 2)) {
          ranked.emplace_back(similarity, other);
        }
        least_between = std::min(least_between, similarity);
      }
    }
    std::ranges::sort(ranked, std::greater());
    const auto steps = ranked | std::views::values;
    return {steps.begin(), steps.end()};
  }

  static std::vector<int> OnePerVisit(std::span<const int> ranked, std::size_t count) {
    std::vector<int> visits;
    for (const int other : ranked) {
      if (visits.size() == count) break;
      const auto is_near = [&](int visit) { return std::abs(visit - other) <= kVisitSteps; };
      if (std::ranges::none_of(visits, is_near)) visits.push_back(other);
    }
    return visits;
  }

  absl::StatusOr<float> Likeness(int step, const Probes& probes, int other) {
    ASSIGN_OR_RETURN(const auto patches, PatchesOf(other));
    return Alignment(probes, PackedPatches(*patches)).score() +
           kSimilarityWorth * Similarity(step, other);
  }

  // The likeness of the second best lookalike other than `match`, since the best may be one more
  // lap. So may those of other passes.
  absl::StatusOr<float> Chance(int step, const Probes& probes, int match, std::vector<int> ranked) {
    std::erase_if(ranked, [&](int other) {
      return std::abs(other - match) <= kVisitSteps || !InOnePass(other, match);
    });
    std::vector<float> strangers;
    for (const int other : OnePerVisit(ranked, kStrangers)) {
      ASSIGN_OR_RETURN(strangers.emplace_back(), Likeness(step, probes, other));
    }
    std::ranges::sort(strangers, std::greater());
    return strangers.size() < 2 ? kUsualChance : std::max(kUsualChance, strangers[1]);
  }

  // The likeness above which a match speaks for a revisit.
  float Asked(int step, int other, float chance, float of_last) const {
    float asked = chance + kMarginOverChance;
    float repetition = chance - kUsualChance;
    if (InOnePass(step, other)) {
      asked = std::max(asked, of_last - kSameLightSlack);
      repetition = std::max(repetition, 1.0F);
    }
    asked += kColourWorth * repetition * (1 - route_[step].colours.Overlap(route_[other].colours));
    return std::min(asked, std::clamp(of_last, kClearLikeness, kSureLikeness));
  }

  const TrainingRun& run_;
  const ViewEncoder& encoder_;
  std::span<const FrameCode> codes_;
  std::span<const RouteStep> route_;
  LruCache<int, Patches> patches_{kRevisitCacheBytes};
};

// A camera that looks aside, or a set of photographs, has no clear majority.
absl::StatusOr<int> FindGaze(PictureMatcher& matcher, int first, int end) {
  constexpr int kSamples = 24;
  int votes = 0;
  int samples = 0;
  for (int step = first + 1; step < end; step += 1 + (end - first) / kSamples, ++samples) {
    ASSIGN_OR_RETURN(const int approach, matcher.Approach(step));
    votes += approach;
  }
  if (3 * std::abs(votes) <= samples) return 0;
  return votes > 0 ? 1 : -1;
}

absl::Status MatchStretch(const TrainingRun& run, PictureMatcher& matcher, int first,
                          std::span<RouteStep> stretch) {
  const int size = static_cast<int>(stretch.size());
  std::vector<StepEvidence> evidence(size);
  std::vector<float> best(size);
  RETURN_IF_ERROR(run.ForEach("finding revisits", size, [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(Comparison comparison, matcher.Compare(first + i));
    evidence[i] = std::move(comparison.evidence);
    best[i] = comparison.best_likeness;
    return absl::OkStatus();
  }));
  std::ranges::sort(best);
  const float good = best[3 * best.size() / 4];
  const float unmatched =
      kUnmatchedInOtherLight + kUnmatchedPerLikeness * std::max(0.0F, good - kOtherLightLikeness);
  const auto path = MatchSequence(evidence, unmatched, [&](int view, int from, int to) {
    return matcher.MayRevisit(first + view, to) && matcher.InOnePass(from, to);
  });
  ASSIGN_OR_RETURN(const int gaze, FindGaze(matcher, first, first + size));
  for (int i = 0; i < size; ++i) {
    stretch[i].revisits = path[i];
    stretch[i].gaze = gaze;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FindRevisitsByPicture(const TrainingRun& run, const ViewEncoder& encoder,
                                   std::span<const FrameCode> codes, std::span<RouteStep> route) {
  PictureMatcher matcher(run, encoder, codes, route);
  const int size = static_cast<int>(route.size());
  for (int first = 0; first < size;) {
    int end = first;
    while (end < size && matcher.InOnePass(first, end) && !route[end].view->place &&
           !route[end].revisits) {
      ++end;
    }
    if (end > first) {
      RETURN_IF_ERROR(MatchStretch(run, matcher, first, route.subspan(first, end - first)));
    }
    first = std::max(end, first + 1);
  }
  return absl::OkStatus();
}

}  // namespace wayfix
