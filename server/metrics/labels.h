// What keeps the number of series bounded, whatever users name and however many there are.
#pragma once

#include <array>
#include <cstddef>

namespace wayfix {

// Further maps are counted together, under an empty name.
inline constexpr std::size_t kMaxLabelledMaps = 64;
// Beyond these, only those that are doing worst have series of their own.
inline constexpr std::size_t kMaxLabelledRobots = 100;
inline constexpr std::size_t kMaxLabelledPlaces = 50;

// By FrameStatus.
inline constexpr std::array kStatusLabels = {
    "localized", "ambiguous", "unknown_place", "featureless", "no_model", "skipped", "bad_frame"};

}  // namespace wayfix
