#pragma once

#include <span>

#include "server/belief/distribution.h"

namespace wayfix {

// Makes locations that look the same equally likely to have given the frame.
//
// Their stations already have the same cues, but they were surveyed from slightly different spots.
// The prior therefore fits one of them a little better in frame after frame, which would add up to
// a fix. So the log ratios in `evidence` around each of `twins` are raised by
//
//   log L(best) - log L(twin),   L(s) = Σ prior(x) exp(llr(x)) / Σ prior(x) over the x around s,
//
// where llr is `appearance`. Whatever else `evidence` holds, such as a pose, still separates them.
void EqualizeTwins(int best, std::span<const int> twins, const Distribution& prior,
                   const Evidence& appearance, const RouteGraph& route, Evidence& evidence);

}  // namespace wayfix
