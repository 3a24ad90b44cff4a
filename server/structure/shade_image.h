#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix {

// A thumbnail of log brightness against its surroundings, so that neither exposure nor the bright
// floor and dark furniture that all rooms share count for anything.
cv::Mat1f ShadeImage(const cv::Mat1b& grey);

}  // namespace wayfix
