#pragma once

#include <span>
#include <vector>

#include "common/geometry.h"

namespace wayfix {

// The tracked pose at one frame, before and after that frame's verified pose, if it had one.
struct TrackSample {
  UncertainPose predicted;
  UncertainPose corrected;
};

// Each sample's pose in the light of the later ones, so that what a fix corrects is spread over the
// way to it. Only odometry may lie between two samples.
//
// Odometry's error comes mostly from steady biases, so it grows with its standard deviation σ:
//
//   smoothed(i) = corrected(i) + min(1, σ(i) / σ_predicted(i + 1)) (smoothed - predicted)(i + 1)
//
// The Rauch-Tung-Striebel gain would need the biases' covariance too, and diverges without it.
std::vector<Rigid3> SmoothTrack(std::span<const TrackSample> samples);

}  // namespace wayfix
