// The commands under `wayfix landmarks`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/cli/context.h"

namespace wayfix::client {

struct ListLandmarksOptions {
  std::string map;
  std::optional<std::string> place;
  bool all = false;
};

struct ShowLandmarkOptions {
  std::string map;
  std::uint64_t id = 0;
};

struct DeleteLandmarksOptions {
  std::string map;
  std::vector<std::uint64_t> ids;
  std::optional<std::string> place;
  std::optional<std::string> robot;
  std::optional<std::string> since;  // A date and time, or how long ago, such as "90m".
  bool yes = false;
};

absl::Status RunListLandmarks(const Context& context, const ListLandmarksOptions& options);
absl::Status RunShowLandmark(const Context& context, const ShowLandmarkOptions& options);
absl::Status RunDeleteLandmarks(const Context& context, const DeleteLandmarksOptions& options);

}  // namespace wayfix::client
