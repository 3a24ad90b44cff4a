#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "server/engine/maps/open_map.h"

namespace wayfix {

// Chooses the landmarks that meet every condition given.
struct LandmarkFilter {
  std::set<LandmarkId> ids;
  std::optional<PlaceId> place;
  std::optional<std::string> added_by;
  std::optional<Timestamp> added_since;
  std::optional<Timestamp> added_until;  // Only beside another condition.
};

// Returns how many went. A named landmark goes only if its id is given. NotFound, deleting none, if
// one of the ids is not in the map.
absl::StatusOr<std::uint64_t> DeleteLandmarks(OpenMap& map, const LandmarkFilter& filter);

// Lets go of the ids of landmarks that were forgotten before `time`. Merged ids stay.
absl::Status DropForgottenIds(OpenMap& map, Timestamp time);

}  // namespace wayfix
