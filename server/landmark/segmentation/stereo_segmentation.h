#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

struct StereoSegmentationOptions {
  // Neighbouring pixels of one object differ by at most this share of depth.
  double max_step = 0.02;
  // An object reaches this far before and behind its seed. Without a bound,
  // growth floods along walls and floors.
  double max_extent_m = 0.3;
  // Leaves out the plane that most of the window's rim lies on, so that a thing
  // comes apart from the desk, floor or wall it touches. Not in the paper.
  bool remove_support = true;
};

// The surface that is continuous in depth with `seed` (Espinace et al., §3.1.2)
// in a window of metres, 0 where unknown. Empty if there is no depth near the
// seed, or nothing there stands out from its support.
cv::Mat1b SegmentByStereo(const cv::Mat1f& depth_m, cv::Point seed,
                          const StereoSegmentationOptions& options);

}  // namespace wayfix
