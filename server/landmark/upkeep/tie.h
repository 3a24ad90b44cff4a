// What keeps a landmark from drifting: each later appearance is tied directly to the first, never
// through another.
#pragma once

#include <vector>

#include "server/landmark/context.h"
#include "server/landmark/matching/verification.h"

namespace wayfix {

// The pixels of the frame at which the features of the landmark's first appearance are found again;
// none if there are too few to prove that it is there. The sighting's slant and scale are undone
// first, so they are found at steeper slants than SIFT alone would allow.
std::vector<cv::Point2f> TieToOriginal(const Sighting& sighting, const Frame& frame);

}  // namespace wayfix
