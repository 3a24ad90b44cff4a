#pragma once

#include <optional>
#include <span>

#include "server/features/sparse/matching.h"
#include "server/map/landmark.h"

namespace wayfix {

// The rotation and the change of scale of a patch between two images, which its keypoints must
// share.
struct Similitude {
  float rotation = 0;  // Radians.
  float scale = 1;

  static Similitude Of(const Affine& map);
  static Similitude Between(const Keypoint& from, const Keypoint& to);

  // Whether the two keypoints differ by this, to within the Hough bins of Lowe 2004, §7.3.
  bool Allows(const Keypoint& from, const Keypoint& to) const;
};

// The least-squares map from the stored keypoints of at least two matches to the frame's. Where
// they are too few or too close to say more, it tends to a similarity.
Affine FitAffine(std::span<const FeatureMatch> matches, std::span<const Keypoint> stored,
                 std::span<const Keypoint> frame);

// The map that the most matches agree on to within `max_error_px`, if three do. A single match
// suggests a position, rotation and scale, so the leading matches are tried in place of random
// samples.
std::optional<Affine> FindConsensus(std::span<const FeatureMatch> matches,
                                    std::span<const Keypoint> stored,
                                    std::span<const Keypoint> frame, float max_error_px);

}  // namespace wayfix
