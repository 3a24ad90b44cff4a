#include "server/landmark/matching/verification.h"

#include <algorithm>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

SegmentationSet SharedMasks(const Appearance& appearance, const FeatureMatch& match,
                            const MaskFilter& filter) {
  const SegmentationSet stored = filter.tried & appearance.segmentations[match.stored];
  return filter.frame_masks.empty() ? stored : stored & filter.frame_masks[match.frame];
}

// SIFT does not survive more than this, so a map that claims to is chance.
bool IsPlausible(const Affine& frame_from_stored) {
  constexpr float kMaxScale = 3;
  constexpr float kMaxStretch = 1.8F;
  const float scale = ScaleOf(frame_from_stored);
  return scale <= kMaxScale && scale >= 1 / kMaxScale &&
         StretchOf(frame_from_stored) <= kMaxStretch;
}

// A keypoint with two orientations is two features, but one piece of evidence.
void KeepDistinctPositions(std::vector<FeatureMatch>& matches, std::span<const Keypoint> frame) {
  const auto position = [frame](const FeatureMatch& match) {
    return std::pair(frame[match.frame].position.x, frame[match.frame].position.y);
  };
  std::ranges::stable_sort(matches, {}, position);
  matches.erase(std::ranges::unique(matches, {}, position).begin(), matches.end());
}

void KeepBetter(std::optional<Sighting> found, std::optional<Sighting>& best) {
  if (found && (!best || found->inliers.size() > best->inliers.size())) best = std::move(found);
}

}  // namespace

std::optional<Sighting> Verifier::FindAnywhere(const Landmark& landmark,
                                               const MaskFilter& filter) const {
  std::optional<Sighting> best;
  for (int i = 0; const Appearance& appearance : landmark.looks->appearances) {
    KeepBetter(Verify(landmark, i++, MatchAnywhere(appearance), filter), best);
  }
  return best;
}

std::optional<Sighting> Verifier::FindNear(const Landmark& landmark,
                                           const Affine& image_from_landmark,
                                           const MaskFilter& filter) const {
  constexpr float kReachPx = 24;
  std::optional<Sighting> best;
  for (int i = 0; i < std::ssize(landmark.looks->appearances); ++i) {
    const Appearance& appearance = landmark.looks->appearances[i];
    std::vector<FeatureMatch> matches = MatchNear(
        appearance, image_from_landmark * appearance.image_from_landmark.inv(), kReachPx, filter);
    std::ranges::stable_sort(matches, {}, &FeatureMatch::distance);
    std::optional<Sighting> found = Fit(landmark, i, matches, filter);
    if (found && std::ssize(found->inliers) >= options_.min_expected_inliers &&
        found->score >= options_.min_expected_score) {
      KeepBetter(std::move(found), best);
    }
  }
  return best;
}

std::vector<FeatureMatch> Verifier::MatchAnywhere(const Appearance& appearance) const {
  std::vector<FeatureMatch> matches =
      index_.matcher().Match(appearance.features.descriptors, options_.max_ratio);
  std::ranges::stable_sort(matches, {}, &FeatureMatch::ratio);
  return matches;
}

std::optional<Sighting> Verifier::Verify(const Landmark& landmark, int appearance,
                                         std::vector<FeatureMatch> matches,
                                         const MaskFilter& filter) const {
  std::erase_if(matches, [&](const FeatureMatch& match) {
    return SharedMasks(landmark.looks->appearances[appearance], match, filter) == 0;
  });
  std::optional<Sighting> found = Fit(landmark, appearance, matches, filter);
  if (!found || std::ssize(found->inliers) < options_.min_inliers ||
      found->score < options_.min_score) {
    return std::nullopt;
  }
  return found;
}

// For each stored feature, the most alike of those that lie where the map puts it.
std::vector<FeatureMatch> Verifier::MatchNear(const Appearance& appearance,
                                              const Affine& frame_from_stored, float radius_px,
                                              const MaskFilter& filter) const {
  const Features& stored = appearance.features;
  const Features& frame = index_.features();
  const Similitude change = Similitude::Of(frame_from_stored);
  std::vector<FeatureMatch> matches;
  for (int i = 0; i < std::ssize(stored); ++i) {
    if ((appearance.segmentations[i] & filter.tried) == 0) continue;
    FeatureMatch best{.distance = options_.max_distance};
    index_.ForEachNear(
        Apply(frame_from_stored, stored.keypoints[i].position), radius_px, [&](int j) {
          FeatureMatch match{.stored = i, .frame = j};
          if (!change.Allows(stored.keypoints[i], frame.keypoints[j]) ||
              SharedMasks(appearance, match, filter) == 0) {
            return;
          }
          match.distance = DescriptorDistance(stored.descriptors[i], frame.descriptors[j]);
          if (match.distance < best.distance) best = match;
        });
    if (best.distance < options_.max_distance) matches.push_back(best);
  }
  return matches;
}

std::optional<Sighting> Verifier::Fit(const Landmark& landmark, int appearance,
                                      std::span<const FeatureMatch> matches,
                                      const MaskFilter& filter) const {
  constexpr int kRounds = 2;
  const Appearance& stored = landmark.looks->appearances[appearance];
  const std::span<const Keypoint> frame = index_.features().keypoints;
  std::optional<Affine> map =
      FindConsensus(matches, stored.features.keypoints, frame, options_.max_error_px);
  if (!map || !IsPlausible(*map)) return std::nullopt;

  Sighting sighting{.landmark = &landmark, .appearance = appearance, .tried = filter.tried};
  for (int round = 0; round < kRounds; ++round) {
    sighting.inliers = MatchNear(stored, *map, options_.max_error_px, filter);
    KeepDistinctPositions(sighting.inliers, frame);
    if (sighting.inliers.size() < 3) return std::nullopt;
    map = FitAffine(sighting.inliers, stored.features.keypoints, frame);
  }
  sighting.image_from_landmark = *map * stored.image_from_landmark;
  if (!IsPlausible(*map) || VisibleShare(sighting.image_from_landmark, index_.image()) == 0) {
    return std::nullopt;
  }
  for (const FeatureMatch& inlier : sighting.inliers) {
    CountFeature(SharedMasks(stored, inlier, filter), sighting.inliers_by_segmentation);
  }
  sighting.score = MatchScore(landmark.weights, sighting.inliers_by_segmentation, filter.tried);
  return sighting;
}

}  // namespace wayfix
