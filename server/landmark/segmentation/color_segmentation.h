#pragma once

#include <opencv2/core/mat.hpp>

// Both functions return the mask of the object at `seed` in a BGR window, or an
// empty matrix if nothing there differs in colour from its surroundings.

namespace wayfix {

// The paper's method (Mery and Pedreschi 2005): the mix of channels with the
// most contrast around the seed, a global threshold, then morphology. One
// threshold splits a many-coloured object.
cv::Mat1b SegmentByColorContrast(const cv::Mat3b& window, cv::Point seed);

// Keeps the colours that are commoner around the seed than on the window's rim,
// and refits both histograms to the region that this gives.
cv::Mat1b SegmentByColorHistograms(const cv::Mat3b& window, cv::Point seed);

}  // namespace wayfix
