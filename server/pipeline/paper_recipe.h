// The place stage of the `paper` recipe: votes alone, one frame at a time (Fazl-Ersi 2012, §4).
#pragma once

#include <vector>

#include "common/frame.h"
#include "server/map/place_answer.h"
#include "server/map/pose_belief.h"
#include "server/pipeline/map_snapshot.h"

namespace wayfix {

// `map` has a model.
PlaceAnswer VoteOnPlace(const Frame& frame, const MapSnapshot& map);

// Sets the status, place and candidates from `answer`'s votes. Only a unanimous vote is a fix.
void SummarizeVotes(PlaceAnswer& answer);

// The places to search for landmarks, best first.
std::vector<WeightedPlace> LeadingPlaces(const PlaceAnswer& answer);

}  // namespace wayfix
