#include "server/landmark/matching/screening.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "server/features/sparse/matching.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

constexpr std::size_t kKeyFeatures = 10;
constexpr std::size_t kFrameFeatures = 512;
constexpr std::size_t kMaxPromising = 12;
constexpr float kMinScore = 0.3F;
constexpr std::uint64_t kNewestIds = 32;

// The matches of each appearance's strongest features, for all the landmarks in their order. One
// large product of matrices is much faster than many small ones.
std::vector<std::vector<FeatureMatch>> MatchKeyFeatures(std::span<const Landmark* const> landmarks,
                                                        const FrameIndex& frame) {
  constexpr float kMaxRatio = 0.9F;
  struct Owner {
    int appearance;
    int feature;
  };
  std::vector<Descriptor> keys;
  std::vector<Owner> owners;
  int appearances = 0;
  for (const Landmark* landmark : landmarks) {
    for (const Appearance& appearance : landmark->looks->appearances) {
      for (int i = 0; i < std::min<int>(kKeyFeatures, appearance.features.size()); ++i) {
        keys.push_back(appearance.features.descriptors[i]);
        owners.push_back({appearances, i});
      }
      ++appearances;
    }
  }
  const std::span<const ShortDescriptor> all = frame.short_descriptors();
  const ShortFeatureMatcher matcher(all.first(std::min(kFrameFeatures, all.size())));
  std::vector<std::vector<FeatureMatch>> matches(appearances);
  for (const FeatureMatch& match : matcher.Match(Shorten(keys), kMaxRatio)) {
    const Owner& owner = owners[match.stored];
    matches[owner.appearance].emplace_back(match).stored = owner.feature;
  }
  return matches;
}

// The largest sum of (1 - ratio) over a set of matches that agree on a rotation and a scale.
float ScreeningScore(std::span<const FeatureMatch> matches, const Features& stored,
                     const Features& frame) {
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

Screening Screen(std::span<const Landmark* const> pool, const FrameIndex& frame, int budget,
                 std::int64_t turn) {
  int appearances = 0;
  std::uint64_t newest = 0;
  for (const Landmark* landmark : pool) {
    appearances += static_cast<int>(landmark->looks->appearances.size());
    newest = std::max(newest, landmark->id.value);
  }
  const int parts = turn == 0 ? 1 : std::max(1, (appearances + budget - 1) / budget);

  std::vector<const Landmark*> part;
  std::ranges::copy_if(pool, std::back_inserter(part), [&](const Landmark* landmark) {
    // Landmarks added together have consecutive ids, so each part samples every view.
    const std::uint64_t id = landmark->id.value;
    return (id + turn) % parts == 0 || id + kNewestIds > newest;
  });

  struct Ranked {
    const Landmark* landmark;
    float score;
  };
  std::vector<Ranked> ranking;
  const std::vector<std::vector<FeatureMatch>> matches = MatchKeyFeatures(part, frame);
  for (auto own = matches.begin(); const Landmark* landmark : part) {
    float score = 0;
    for (const Appearance& appearance : landmark->looks->appearances) {
      score = std::max(score, ScreeningScore(*own++, appearance.features, frame.features()));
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
