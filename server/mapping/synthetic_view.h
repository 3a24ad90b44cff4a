#pragma once

#include "common/frame.h"

namespace wayfix {

// What the frame's camera would have seen from another pose, rendered from the frame's own depth.
// The result has the frame's pinhole, and no depth wherever the frame does not show the surface
// well enough. `frame` has a pinhole and metric depth.
Frame RenderFrom(const Frame& frame, const Rigid3& new_from_frame);

}  // namespace wayfix
