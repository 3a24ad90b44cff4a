// `wayfix maps split`.
#pragma once

#include <string>

#include <absl/status/status.h>

#include "client/cli/context.h"

namespace wayfix::client {

struct SplitOptions {
  std::string map;
  std::string place;
  std::string frame;  // A view's source, or the end of one. Empty leaves the cut to the server.
  std::string new_name;
};

absl::Status RunSplit(const Context& context, const SplitOptions& options);

}  // namespace wayfix::client
