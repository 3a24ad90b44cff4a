#pragma once

#include <opencv2/core/mat.hpp>

namespace wayfix::client {

// Whether `image` is a grey picture strewn with the dots of a depth camera's infrared projector.
// They move with the camera, and so make every place look like every other.
bool ShowsProjectorDots(const cv::Mat& image);

}  // namespace wayfix::client
