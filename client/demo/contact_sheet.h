#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "wayfix/v1/result.pb.h"

namespace wayfix::client {

struct AnsweredFrame {
  cv::Mat image;  // As it was sent, with any depth and channels.
  v1::Result result;
};

// The frames in rows of up to three, each with its answer and its landmarks' boxes, over a legend.
// `frames` is not empty.
cv::Mat3b DrawContactSheet(const std::vector<AnsweredFrame>& frames);

}  // namespace wayfix::client
