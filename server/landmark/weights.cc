#include "server/landmark/weights.h"

#include <algorithm>

namespace wayfix {
namespace {

// A segmentation is switched off once this many sightings in a row leave its weight this low.
constexpr float kNearZero = 0.02F;
constexpr int kMaxIdleSightings = 8;

}  // namespace

void CountFeature(SegmentationSet masks, FeatureCounts& counts) {
  for (const Segmentation each : kSegmentations) counts[each] += Has(masks, each) ? 1 : 0;
}

Weights InitialWeights(const FeatureCounts& features) {
  const auto total = static_cast<float>(features[0] + features[1] + features[2]);
  Weights weights;
  for (const Segmentation each : kSegmentations) weights[each] = features[each] / total;
  return weights;
}

Weights EqualWeights(const FeatureCounts& features) {
  return InitialWeights(
      {std::min(features[0], 1), std::min(features[1], 1), std::min(features[2], 1)});
}

float Similarity(int inliers) { return std::max(0.0F, (inliers - 3.0F) / (inliers + 1.0F)); }

float MatchScore(const Weights& weights, const FeatureCounts& inliers, SegmentationSet offered) {
  float score = 0;
  float share = 0;
  for (const Segmentation each : kSegmentations) {
    if (!Has(offered, each)) continue;
    score += weights[each] * Similarity(inliers[each]);
    share += weights[each];
  }
  return share > 0 ? score / share : 0;
}

Weights UpdateWeights(const Weights& weights, const FeatureCounts& inliers, SegmentationSet offered,
                      float alpha) {
  float similarity = 0;
  float share = 0;
  for (const Segmentation each : kSegmentations) {
    if (!Has(offered, each)) continue;
    similarity += Similarity(inliers[each]);
    share += weights[each];
  }
  if (similarity == 0) return weights;
  Weights updated = weights;
  for (const Segmentation each : kSegmentations) {
    if (!Has(offered, each)) continue;
    updated[each] =
        alpha * weights[each] + (1 - alpha) * share * Similarity(inliers[each]) / similarity;
  }
  // Rounding must not add up over months of sightings.
  const float total = updated.color + updated.saliency + updated.stereo;
  for (const Segmentation each : kSegmentations) updated[each] /= total;
  return updated;
}

void CountIdleSightings(Landmark& landmark) {
  for (const Segmentation each : kSegmentations) {
    std::uint8_t& idle = landmark.idle_sightings[each];
    idle = landmark.weights[each] < kNearZero ? std::min(idle + 1, kMaxIdleSightings) : 0;
  }
}

SegmentationSet SwitchedOn(const Landmark& landmark) {
  SegmentationSet on = 0;
  for (const Segmentation each : kSegmentations) {
    if (landmark.idle_sightings[each] < kMaxIdleSightings) on |= Only(each);
  }
  return on;
}

}  // namespace wayfix
