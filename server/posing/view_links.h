#pragma once

#include <optional>
#include <span>

#include "server/mapping/view_features.h"
#include "server/mapping/view_motion.h"
#include "server/posing/posing_options.h"

namespace wayfix {

// How far along the optical axis a keypoint's point lies, by triangulation.
struct KeypointDepth {
  float depth_m = 0;  // 0 where unknown.
  float sigma_share = 0;
};

// One end of a link.
struct LinkEnd {
  int index = 0;
  const Pinhole& pinhole;
  const ViewFeatures& features;
  // By keypoint, or empty. They count where the features have no depth of their own.
  std::span<const KeypointDepth> triangulated;
};

// A motion that two pictures have verified.
struct ViewLink {
  ViewMotion motion;  // Its first view is the one with the lower index.
  int inliers = 0;    // Of the matches found without a pose, those at distinct pixels that fit.
};

// Places one view by the points of the other. None if neither has points, or too few agree.
std::optional<ViewLink> LinkViews(const LinkEnd& a, const LinkEnd& b, const SensorNoise& noise,
                                  const LinkOptions& options);

}  // namespace wayfix
