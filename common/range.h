#pragma once

#include "common/frame.h"
#include "common/image.h"

namespace wayfix {

// Sets the depth of `frame` from any form of range. `sent_size` is that of the image before it was
// shrunk; `baseline_m` is 0 if unknown.
absl::Status AddDepth(const RangeData& range, cv::Size sent_size, double baseline_m,
                      std::int64_t max_pixels, Frame& frame);

}  // namespace wayfix
