#pragma once

#include <array>

namespace wayfix {

// What is measured of a pose, for a fitted model to weigh.
enum PoseCue { kPoseBias, kLogInliers };

inline constexpr std::array kPoseCueNames = {"bias", "log_inliers"};

using PoseCues = std::array<float, kPoseCueNames.size()>;

}  // namespace wayfix
