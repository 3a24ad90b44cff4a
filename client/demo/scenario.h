#pragma once

#include <filesystem>
#include <optional>

#include <absl/status/statusor.h>

#include "client/recording/recording.h"
#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// What the demo trains on and asks about.
struct Scenario {
  Recording survey;
  Recording query;
  // A drive out of the map.
  std::optional<Recording> stray;
  std::optional<v1::Topology> topology;
};

// Renders the building into a new folder.
absl::StatusOr<Scenario> RenderScenario(const std::filesystem::path& folder);

// The user's own. Query labels count only where the survey's places have labels too.
absl::StatusOr<Scenario> OpenScenario(const std::filesystem::path& survey,
                                      const std::filesystem::path& query);

}  // namespace wayfix::client
