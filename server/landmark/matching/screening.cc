#include "server/landmark/matching/screening.h"

#include <algorithm>
#include <functional>

#include "server/features/sparse/matching.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

constexpr std::size_t kKeyFeatures = 10;
constexpr std::size_t kFrameFeatures = 512;
constexpr std::size_t kMaxPromising = 12;
constexpr float kMinScore = 0.3F;
constexpr std::uint64_t kNewestIds = 32;

// The largest sum of (1 - ratio) over a set of matches that agree on a rotation and a scale.
float ScreeningScore(const Appearance& appearance, const FeatureMatcher& matcher,
                     const Features& frame) {
  constexpr float kMaxRatio = 0.9F;
  const Features& stored = appearance.features;
  const std::vector<FeatureMatch> matches = matcher.Match(
      std::span(stored.descriptors).first(std::min(kKeyFeatures, stored.size())), kMaxRatio);
  float best = 0;
  for (const FeatureMatch& sample : matches) {
    const Similitude change =
        Similitude::Between(stored.keypoints[sample.stored], frame.keypoints[sample.frame]);
    float sum = 0;
    for (const FeatureMatch& match : matches) {
      if (change.Allows(stored.keypoints[match.stored], frame.keypoints[match.frame])) {
        sum += 1 - match.ratio;
      }
    }
    best = std::max(best, sum);
  }
  return best;
}

}  // namespace

Screening Screen(std::span<const Landmark* const> pool, const Features& frame, int budget,
                 std::int64_t turn) {
  int appearances = 0;
  std::uint64_t newest = 0;
  for (const Landmark* landmark : pool) {
    appearances += static_cast<int>(landmark->looks->appearances.size());
    newest = std::max(newest, landmark->id.value);
  }
  const int parts = turn == 0 ? 1 : std::max(1, (appearances + budget - 1) / budget);

  struct Ranked {
    const Landmark* landmark;
    float score;
  };
  std::vector<Ranked> ranking;
  const FeatureMatcher matcher(
      std::span(frame.descriptors).first(std::min(kFrameFeatures, frame.size())));
  for (const Landmark* landmark : pool) {
    // Landmarks added together have consecutive ids, so each part samples every view.
    const std::uint64_t id = landmark->id.value;
    if ((id + turn) % parts != 0 && id + kNewestIds <= newest) continue;
    float score = 0;
    for (const Appearance& appearance : landmark->looks->appearances) {
      score = std::max(score, ScreeningScore(appearance, matcher, frame));
    }
    if (score >= kMinScore) ranking.push_back({landmark, score});
  }
  std::ranges::stable_sort(ranking, std::greater{}, &Ranked::score);

  // Beyond the usual number, a landmark is passed on only if it is almost surely there.
  constexpr float kSureScore = 1.5F;
  Screening screening{.frames_to_cover = parts};
  for (const Ranked& ranked : ranking) {
    const std::size_t limit = ranked.score < kSureScore ? kMaxPromising : 4 * kMaxPromising;
    if (screening.promising.size() >= limit) break;
    screening.promising.push_back(ranked.landmark);
  }
  return screening;
}

}  // namespace wayfix
