#pragma once

#include <optional>

#include <opencv2/core/mat.hpp>

// What the segmentations share. A mask is 255 on the object and 0 elsewhere; an
// empty matrix means that a segmentation found no object.

namespace wayfix {

// How far a point of attention may lie beside its object.
inline constexpr int kSeedReachPx = 4;

// The pixels of `allowed` that are connected to `seed`, with holes filled. A
// seed that just misses moves to the nearest allowed pixel within `reach_px`.
cv::Mat1b GrowRegion(const cv::Mat1b& allowed, cv::Point seed, int reach_px);

// The nonzero pixel nearest to `seed`, at most `reach_px` away along each axis.
std::optional<cv::Point> NearestPixel(const cv::Mat1b& mask, cv::Point seed, int reach_px);

// A band along the edges of a window, which is taken to show background.
cv::Mat1b WindowRim(cv::Size window, int width_px);

// The share of the window's outermost pixels that `mask` covers. A mask that
// covers much of them has leaked, and is bounded by the window, not an object.
double RimShare(const cv::Mat1b& mask);

}  // namespace wayfix
