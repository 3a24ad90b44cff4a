#pragma once

#include "client/cli/context.h"
#include "client/sim/simulate.h"

namespace wayfix::client {

// Renders the building, then lists its recordings.
absl::Status RunSimulateCommand(const Context& context, const SimulateOptions& options);

}  // namespace wayfix::client
