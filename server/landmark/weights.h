// How a landmark's segmentations are weighed against each other (Espinace et al., §3.2.2).
#pragma once

#include <array>

#include "server/map/landmark.h"

namespace wayfix {

// A number of features for each segmentation.
using FeatureCounts = std::array<int, kSegmentations.size()>;

// Counts one feature for each of the masks that hold it.
void CountFeature(SegmentationSet masks, FeatureCounts& counts);

// Eq. 1: each segmentation's share of the features. At least one count is positive.
Weights InitialWeights(const FeatureCounts& features);

// Equal shares for the segmentations that have features: the paper's fixed combination.
Weights EqualWeights(const FeatureCounts& features);

// M of Eq. 2, in [0, 1). Three inliers fit any affine map, so they score nothing. The paper uses
// Lowe's probability, which is so nearly binary that weights would learn nothing from it.
float Similarity(int inliers);

// Eq. 2 over the segmentations in `offered`, whose weights are scaled to add up to 1.
float MatchScore(const Weights& weights, const FeatureCounts& inliers, SegmentationSet offered);

// Eq. 3. A segmentation that is not offered keeps its share, or one robot without range would
// erase a stereo weight.
Weights UpdateWeights(const Weights& weights, const FeatureCounts& inliers, SegmentationSet offered,
                      float alpha);

// Notes which of the landmark's weights a sighting has left near zero.
void CountIdleSightings(Landmark& landmark);

// The segmentations whose weights have not stayed near zero.
SegmentationSet SwitchedOn(const Landmark& landmark);

}  // namespace wayfix
