#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/place/votes/vocabulary.h"

namespace wayfix {

// An image as square roots of word counts in 3 x 4 overlapping cells. Unlike the pyramid's cells,
// these share a patch between them, so a small turn of the camera changes a profile only a little.
using Profile = std::vector<std::int8_t>;

inline constexpr int kProfileCells = 12;
inline constexpr int kProfileLength = 512;

// All zeros if no patch has a word.
Profile BuildProfile(const WordGrid& grid, int words);

// The direction of the mean of one or more profiles.
Profile MeanProfile(std::span<const Profile> profiles);

// The dot product of two profiles of one size, as a cosine.
float Similarity(const Profile& a, const Profile& b);

}  // namespace wayfix
