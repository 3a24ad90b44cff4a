#pragma once

#include <vector>

#include "server/training/train.h"

namespace wayfix {

struct FoundPlace {
  PlaceId existing;           // None for a place that is yet to be created.
  std::vector<ViewId> views;  // Only those that had no place.
};

struct FoundPlaces {
  std::vector<FoundPlace> places;  // In the order that the passes reach them.
  // Views with no place that show nothing, or the same as the view before.
  std::vector<ViewId> redundant;
};

// Gives a place to each of the input's views that has none, or calls it redundant. Passes are cut
// into places at doorways, turns and changes of colour, and a pass that comes back to somewhere
// already seen joins the place that is there. Poses are used where views have them. Writes nothing,
// and the same input gives the same places. FailedPrecondition if the map would have no view left.
absl::StatusOr<FoundPlaces> FindPlaces(const TrainingInput& input);

}  // namespace wayfix
