// The commands that allow a map to refresh itself, and undo what it has learned.
#pragma once

#include <optional>
#include <string>

#include <absl/status/status.h>

#include "client/cli/context.h"

namespace wayfix::client {

struct RefreshOptions {
  std::string map;
  std::string state;  // "on" or "off".
};

struct UndoOptions {
  std::string map;
  std::optional<std::string> robot;
  std::optional<std::string> since;
  std::optional<std::string> until;
  bool yes = false;
};

absl::Status RunRefresh(const Context& context, const RefreshOptions& options);
absl::Status RunUndo(const Context& context, const UndoOptions& options);

// For `maps show`: a line for each robot's refreshed views, and the map's mode. May be empty.
std::string DescribeRefreshing(const v1::DescribeMapResponse& map);

}  // namespace wayfix::client
