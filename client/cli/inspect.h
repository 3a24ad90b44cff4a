#pragma once

#include <filesystem>

#include "client/cli/arguments.h"
#include "client/cli/context.h"

namespace wayfix::client {

struct InspectOptions {
  RecordingArguments recordings;
  std::filesystem::path topology;
};

// Shows what the other commands would read from recordings and a topology. Needs no server.
absl::Status RunInspect(const Context& context, const InspectOptions& options);

}  // namespace wayfix::client
