// Finding out, without a server, what would become of a recording's frames.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/recording/recording.h"

namespace wayfix::client {

struct FrameCheck {
  std::size_t usable = 0;  // As views.
  std::size_t with_metric_range = 0;
  std::map<std::string, std::vector<std::size_t>> problems;  // The frames that each applies to.
};

// Decodes every frame as a server with the default limits does for an upload. `on_progress` is told
// how many frames are done.
FrameCheck CheckFrames(const Recording& recording,
                       const std::function<void(std::size_t)>& on_progress = {});

// Adds a note if one of the first frames shows a projector's dots.
void NoteProjectorDots(Recording& recording);

}  // namespace wayfix::client
