#pragma once

#include <cstddef>

#include "client/cli/localize.h"
#include "client/eval/fleet.h"

namespace wayfix::client {

struct LoadOptions {
  StreamArguments stream{.robot = "load"};
  RecordingArguments recordings;
  FleetOptions fleet;
  std::size_t frames = 1000;  // At most this many are held in memory.
};

// Fails at the end if any frame was bad.
absl::Status RunLoad(const Context& context, const LoadOptions& options);

}  // namespace wayfix::client
