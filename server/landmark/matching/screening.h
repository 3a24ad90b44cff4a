#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/geometry/frame_index.h"
#include "server/map/landmark.h"

namespace wayfix {

struct Screening {
  std::vector<const Landmark*> promising;  // The likeliest first.
  int frames_to_cover = 1;                 // How many frames in a row screen the whole pool.
};

// Picks the few landmarks of `pool` that are worth verifying, by matching only the strongest
// features of each appearance. A pool of over `budget` appearances is screened a part at a time,
// by `turn`, except that turn 0 takes it all. The newest landmarks are in every part, since another
// robot may just have added what this one is looking at.
Screening Screen(std::span<const Landmark* const> pool, const FrameIndex& frame, int budget,
                 std::int64_t turn);

}  // namespace wayfix
