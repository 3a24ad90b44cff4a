#pragma once

#include <vector>

#include "server/pose/estimate_pose.h"

namespace wayfix {

// Place recognition knows a scene only from the sides that it was seen from. So a frame that
// nothing else explains tries a sample of the vantages around where the camera last was, and around
// the most similar view. The next frame tries others, and within a second or two all have had their
// turn. `input.views` is not null.
std::vector<Vantage> ChooseSweep(const PoseInput& input);

}  // namespace wayfix
