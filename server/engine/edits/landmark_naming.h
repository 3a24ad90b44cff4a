// The two ways in which a landmark gets a name. Both give AlreadyExists if another has that name.
#pragma once

#include <string>

#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"

namespace wayfix {

// Makes a landmark of what a view shows in `box`, in the pixels of its stored picture.
absl::StatusOr<LandmarkId> AddLandmark(OpenMap& map, const std::string& name, ViewId view,
                                       const cv::Rect& box, const Limits& limits);

// An empty name makes it an ordinary landmark again. `accept_move` drops what is known of where it
// lies, so that the next sighting places it anew.
absl::Status NameLandmark(OpenMap& map, LandmarkId id, const std::string& name, bool accept_move,
                          const Limits& limits);

}  // namespace wayfix
