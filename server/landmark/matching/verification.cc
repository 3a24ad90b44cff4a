#include "server/landmark/matching/verification.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "server/geometry/guided_match.h"
#include "server/landmark/affine.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

constexpr std::size_t kBeyondChance = 20;  // So many inliers never agree by accident.

SegmentationSet SharedMasks(const Appearance& appearance, const FeatureMatch& match,
                            const MaskFilter& filter) {
  const SegmentationSet stored = filter.tried & appearance.segmentations[match.stored];
  return filter.frame_masks.empty() ? stored : stored & filter.frame_masks[match.frame];
}

// SIFT features do not match across larger changes than these, so such a map comes from chance.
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

// Features along an edge match any other edge, and features in one corner do not say where the rest
// of the landmark is. So the inliers must spread both ways over its square.
bool AreSpread(const Sighting& sighting, std::span<const Keypoint> frame) {
  constexpr float kMinDeviation = 0.1F;  // Points spread evenly over the square have 0.58.
  const Affine landmark_from_image = sighting.image_from_landmark.inv();
  const float share = 1.0F / sighting.inliers.size();
  cv::Vec2f mean;
  cv::Matx22f squares;
  for (const FeatureMatch& inlier : sighting.inliers) {
    const cv::Vec2f point = Apply(landmark_from_image, frame[inlier.frame].position);
    mean += share * point;
    squares += share * (point * point.t());
  }
  const cv::Matx22f covariance = squares - mean * mean.t();
  const float least_variance =
      (covariance(0, 0) + covariance(1, 1)) / 2 -
      std::hypot((covariance(0, 0) - covariance(1, 1)) / 2, covariance(0, 1));
  return least_variance >= kMinDeviation * kMinDeviation;
}

// Lowe's ratio test for one pair. It takes whole descriptors, because the short ones lack the
// detail that tells the corner of one picture frame from that of another.
bool PassesRatioTest(const Descriptor& stored, int matched, std::span<const Descriptor> frame) {
  constexpr float kMaxRatio = 0.8F;
  const float distance = DescriptorDistance(stored, frame[matched]);
  return std::ranges::none_of(frame, [&](const Descriptor& other) {
    return &other != &frame[matched] && kMaxRatio * DescriptorDistance(stored, other) <= distance;
  });
}

// Guided matching also pairs features that look like many others. So a few inliers must pass the
// ratio test in the whole frame, unless there are too many for chance.
bool AreDistinctive(const Sighting& sighting, std::span<const Descriptor> frame) {
  constexpr int kMinDistinctive = 3;
  if (sighting.inliers.size() >= kBeyondChance) return true;
  const std::vector<Descriptor>& stored = sighting.matched().features.descriptors;
  int distinctive = 0;
  for (const FeatureMatch& inlier : sighting.inliers) {
    distinctive += PassesRatioTest(stored[inlier.stored], inlier.frame, frame) ? 1 : 0;
    if (distinctive == kMinDistinctive) return true;
  }
  return false;
}

void KeepBetter(std::optional<Sighting> found, std::optional<Sighting>& best) {
  if (found && (!best || found->inliers.size() > best->inliers.size())) best = std::move(found);
}

// Whether the landmark's other appearances could add nothing to it.
bool IsConclusive(const std::optional<Sighting>& sighting) {
  return sighting && sighting->inliers.size() >= kBeyondChance && !sighting->LooksChanged();
}

}  // namespace

std::optional<Sighting> Verifier::FindAnywhere(const Landmark& landmark,
                                               const MaskFilter& filter) const {
  std::optional<Sighting> best;
  for (int i = 0; const Appearance& appearance : landmark.looks->appearances) {
    KeepBetter(Verify(landmark, i++, MatchAnywhere(appearance), filter), best);
    if (IsConclusive(best)) break;
  }
  return best;
}

std::optional<Sighting> Verifier::FindNear(const Landmark& landmark,
                                           const Affine& image_from_landmark,
                                           const MaskFilter& filter) const {
  constexpr float kReachPx = 24;
  std::optional<Sighting> best;
  const std::vector<Appearance>& appearances = landmark.looks->appearances;
  std::vector<int> order(appearances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int i) { return ViewpointChange(image_from_landmark, appearances[i]); });
  for (const int i : order) {
    const Appearance& appearance = appearances[i];
    std::vector<FeatureMatch> matches = MatchNear(
        appearance, image_from_landmark * appearance.image_from_landmark.inv(), kReachPx, filter);
    std::ranges::stable_sort(matches, {}, &FeatureMatch::distance);
    std::optional<Sighting> found = Fit(landmark, i, matches, filter);
    if (found && std::ssize(found->inliers) >= options_.min_expected_inliers &&
        found->score >= options_.min_expected_score) {
      KeepBetter(std::move(found), best);
    }
    if (IsConclusive(best)) break;
  }
  return best;
}

std::vector<FeatureMatch> Verifier::MatchAnywhere(const Appearance& appearance) const {
  const std::span<const Descriptor> all = appearance.features.descriptors;
  std::vector<FeatureMatch> matches = index_.matcher().Match(
      Shorten(all.first(std::min<std::size_t>(all.size(), options_.max_sought_features))),
      options_.max_ratio);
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
    const SearchWindow window{Apply(frame_from_stored, stored.keypoints[i].position), radius_px,
                              options_.max_distance};
    const auto admits = [&](int j) {
      return change.Allows(stored.keypoints[i], frame.keypoints[j]) &&
             SharedMasks(appearance, {.stored = i, .frame = j}, filter) != 0;
    };
    if (const auto best = MatchInWindow(stored.descriptors[i], window, index_.grid(),
                                        frame.descriptors, admits)) {
      matches.push_back({.stored = i, .frame = best->frame, .distance = best->distance});
    }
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
  if (!IsPlausible(*map) ||
      VisibleShare(sighting.image_from_landmark, index_.image()) < kMinVisibleShare ||
      !AreSpread(sighting, frame) || !AreDistinctive(sighting, index_.features().descriptors)) {
    return std::nullopt;
  }
  for (const FeatureMatch& inlier : sighting.inliers) {
    CountFeature(SharedMasks(stored, inlier, filter), sighting.inliers_by_segmentation);
  }
  sighting.score = MatchScore(landmark.weights, sighting.inliers_by_segmentation, filter.tried);
  return sighting;
}

}  // namespace wayfix
