#pragma once

#include <absl/status/status.h>

#include "server/engine/streams/frame_result.h"
#include "server/engine/streams/stream_setup.h"

namespace wayfix {

// Hears what the engine does, on the engine's threads, so it must be quick and thread-safe.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnResult(const StreamSetup& /*stream*/, const FrameResult& /*result*/) {}
  virtual void OnTrainingEnded(const std::string& /*map*/, const absl::Status& /*outcome*/,
                               Seconds /*duration*/) {}
};

}  // namespace wayfix
