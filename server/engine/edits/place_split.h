#pragma once

#include <string>

#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"

namespace wayfix {

struct PlaceSplit {
  std::string place;
  ViewId first_view;     // Of the new place. None leaves the choice to DividePlace.
  std::string new_name;  // Empty gives one of the form "place-N".
};

// Cuts a place in two neighbours, whole or not at all. Landmarks, cells of the grid and other
// neighbours go with the part that they lie by.
absl::Status SplitPlace(OpenMap& map, const PlaceSplit& split, const Limits& limits);

}  // namespace wayfix
