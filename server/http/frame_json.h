// Results and trails, as the web page draws them.
#pragma once

#include "server/engine/streams/trail.h"
#include "server/http/json.h"

namespace wayfix {

// The result with its picture, its landmarks' boxes and its matches. Positions in a picture are
// shares of its width and height.
Json FrameJson(const FrameResult& result);

// Null without a point.
Json TrailPointJson(const std::optional<TrailPoint>& point);

Json LossJson(const Loss& loss);

}  // namespace wayfix
