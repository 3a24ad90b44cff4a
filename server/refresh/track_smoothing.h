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

// Each sample's pose in the light of the later ones (Rauch, Tung and Striebel, 1965), so that what
// a fix corrects is spread over the way to it. Only odometry may lie between two samples.
std::vector<Rigid3> SmoothTrack(std::span<const TrackSample> samples);

}  // namespace wayfix
