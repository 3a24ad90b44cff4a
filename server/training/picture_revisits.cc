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
// A pass can revisit one of its own steps only after this many others.
constexpr int kAwaySteps = 10;
// Lookalikes this many steps apart are one visit.
constexpr int kVisitSteps = 2;
// A step is aligned with its most similar steps, the best of each of its most similar visits, and
// some distractors, which show what a wrong match scores.
constexpr std::size_t kBestSteps = 4;
constexpr std::size_t kVisits = 4;
constexpr std::size_t kDistractors = 4;

// The evidence that a step revisits another is their match score less the score required:
//
//   score    = alignment score + kSimilarityWeight · similarity of the codes
//   required = chance + kMarginOverChance + kColourWeight · repetition · (1 - colour overlap)
//
// Chance is what the distractors score. Repetition is its excess over the usual chance, so where a
// site repeats itself, the colours must agree too.
constexpr float kSimilarityWeight = 3.5F;
constexpr float kMarginOverChance = 0.5F;
constexpr float kColourWeight = 2;
// Within a pass the light is the same, so a revisit must score within this of the previous step.
constexpr float kSameLightSlack = 1.2F;
// The required score is capped at that of the previous step, clamped to this range.
constexpr float kSureScore = 6.5F;
constexpr float kClearScore = 5.5F;
// In another season or by night, good matches score about kOtherLightScore, and many views match
// nothing. The higher a pass's good matches score, the more a view without a match is evidence of
// new ground.
constexpr float kOtherLightScore = 5;
constexpr float kUnmatchedInOtherLight = -0.1F;
constexpr float kUnmatchedPerScore = -0.25F;

struct Comparison {
  StepEvidence evidence;
  float best_score = 0;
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
    StepEvidence scores;
    for (const int other : eligible | std::views::take(kBestSteps)) scores[other] = 0;
    for (const int other : OnePerVisit(eligible, kVisits)) scores[other] = 0;
    for (auto& [other, value] : scores) {
      ASSIGN_OR_RETURN(value, MatchScore(step, probes, other));
    }
    const auto [match, best] =
        *std::ranges::max_element(scores, {}, &StepEvidence::value_type::second);
    ASSIGN_OR_RETURN(const float chance, ChanceScore(step, probes, match, ranked));
    float previous_score = kSureScore;
    if (step > 0 && InOnePass(step, step - 1)) {
      ASSIGN_OR_RETURN(previous_score, MatchScore(step, probes, step - 1));
    }
    for (auto& [other, value] : scores) value -= RequiredScore(step, other, chance, previous_score);
    return Comparison{std::move(scores), best};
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
    auto patches = std::make_shared<const Patches>(std::move(encoding.patches));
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

  absl::StatusOr<float> MatchScore(int step, const Probes& probes, int other) {
    ASSIGN_OR_RETURN(const auto patches, PatchesOf(other));
    return Alignment(probes, PackedPatches(*patches)).score() +
           kSimilarityWeight * Similarity(step, other);
  }

  // The score of the second best distractor, since the best may be another true visit. Distractors
  // come from the pass of `match` only, since other passes may hold true visits too.
  absl::StatusOr<float> ChanceScore(int step, const Probes& probes, int match,
                                    std::vector<int> ranked) {
    std::erase_if(ranked, [&](int other) {
      return std::abs(other - match) <= kVisitSteps || !InOnePass(other, match);
    });
    std::vector<float> distractors;
    for (const int other : OnePerVisit(ranked, kDistractors)) {
      ASSIGN_OR_RETURN(distractors.emplace_back(), MatchScore(step, probes, other));
    }
    std::ranges::sort(distractors, std::greater());
    return distractors.size() < 2 ? kUsualChance : std::max(kUsualChance, distractors[1]);
  }

  // The score above which a match is evidence of a revisit.
  float RequiredScore(int step, int other, float chance, float previous_score) const {
    float required = chance + kMarginOverChance;
    float repetition = chance - kUsualChance;
    if (InOnePass(step, other)) {
      required = std::max(required, previous_score - kSameLightSlack);
      repetition = std::max(repetition, 1.0F);
    }
    required +=
        kColourWeight * repetition * (1 - route_[step].colours.Overlap(route_[other].colours));
    return std::min(required, std::clamp(previous_score, kClearScore, kSureScore));
  }

  const TrainingRun& run_;
  const ViewEncoder& encoder_;
  std::span<const FrameCode> codes_;
  std::span<const RouteStep> route_;
  LruCache<int, Patches> patches_{kRevisitCacheBytes};
};

// 1 if the scene mostly grows from step to step, and -1 if it mostly shrinks. A camera that looks
// aside, or a set of photographs, has no clear majority, and gives 0.
absl::StatusOr<int> FindFacing(PictureMatcher& matcher, int first, int end) {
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
    best[i] = comparison.best_score;
    return absl::OkStatus();
  }));
  std::ranges::sort(best);
  const float good = best[3 * best.size() / 4];
  const float unmatched =
      kUnmatchedInOtherLight + kUnmatchedPerScore * std::max(0.0F, good - kOtherLightScore);
  const auto path = MatchSequence(evidence, unmatched, [&](int view, int from, int to) {
    return matcher.MayRevisit(first + view, to) && matcher.InOnePass(from, to);
  });
  ASSIGN_OR_RETURN(const int facing, FindFacing(matcher, first, first + size));
  for (int i = 0; i < size; ++i) {
    stretch[i].revisits = path[i];
    stretch[i].facing = facing;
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
