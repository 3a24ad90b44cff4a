#pragma once

#include <absl/status/status.h>

#include "server/app/settings.h"

namespace wayfix {

// Runs the server until SIGTERM or SIGINT.
absl::Status Serve(const Settings& settings);

// Whether a server with these settings is running and ready.
absl::Status CheckReady(const Settings& settings);

}  // namespace wayfix
