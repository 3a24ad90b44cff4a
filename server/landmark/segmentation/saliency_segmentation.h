#pragma once

#include <opencv2/core/mat.hpp>

#include "server/landmark/attention/saliency.h"

namespace wayfix {

// The extent of whatever drew attention to `winner` (Walther et al. 2005): the
// connected part of the feature map that contributed most, down to `min_share`
// of its value there. Returns a mask of `image_size`, or an empty matrix.
cv::Mat1b SegmentBySaliency(const Saliency& saliency, cv::Size image_size, cv::Point winner,
                            double min_share);

}  // namespace wayfix
