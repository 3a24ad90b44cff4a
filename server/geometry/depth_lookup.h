#pragma once

#include <optional>

#include <opencv2/core/mat.hpp>

namespace wayfix {

// The depth of what a feature at `pixel` shows, from a depth image with 0 where it is unknown. It
// bridges the small holes that range sensors leave at corners and edges, where features lie. A
// feature that straddles two surfaces belongs to the nearer, whose outline made it. None where
// almost nothing within three pixels has a depth.
std::optional<float> DepthAt(const cv::Mat1f& depth_m, cv::Point pixel);

}  // namespace wayfix
