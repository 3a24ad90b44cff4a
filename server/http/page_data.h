// What the web page shows, as JSON. Where the API has a message for something, that is its form.
#pragma once

#include <string>

#include "server/access/tokens.h"
#include "server/engine/engine.h"

namespace wayfix {

std::string MapNamesJson(Engine& engine, const Grant& grant);
std::string MapJson(OpenMap& map, Engine& engine);

// Every robot's status and trail, with the latest frame and losses of the one that is `chosen`.
std::string RobotsJson(const OpenMap& map, const std::string& chosen, Engine& engine);

// A sample of the place's views, and its named and most seen landmarks. Empty text is the unplaced
// shard.
absl::StatusOr<std::string> PlaceJson(const OpenMap& map, const std::string& place);

absl::StatusOr<std::string> LocalizePhotographJson(const OpenMap& map, std::string photograph,
                                                   Engine& engine);

}  // namespace wayfix
