#pragma once

#include "client/cli/arguments.h"
#include "client/cli/context.h"

namespace wayfix::client {

// Shows what the other commands would read from recordings. Needs no server.
absl::Status RunInspect(const Context& context, const RecordingArguments& arguments);

}  // namespace wayfix::client
