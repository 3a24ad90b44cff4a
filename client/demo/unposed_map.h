#pragma once

#include <string>

#include "client/recording/recording.h"
#include "client/sdk/map_client.h"

namespace wayfix::client {

// Whether the survey has true poses, and range or odometry to do without them.
bool CanBeMappedWithoutPoses(const Recording& survey);

// Trains the new map `map` on the survey without its poses, and describes in a few lines how the
// solved ones compare.
absl::StatusOr<std::string> MapWithoutPoses(const MapClient& maps, const std::string& map,
                                            const Recording& survey);

}  // namespace wayfix::client
