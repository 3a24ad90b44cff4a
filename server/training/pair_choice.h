#pragma once

#include <span>
#include <vector>

#include "server/model/stored_parts.h"
#include "server/training/train.h"

namespace wayfix {

// The pairs of places to train classifiers for, in order. In a small map that is all of them. In a
// large one it is the places that the topology links, those that a pass goes straight between, and
// each place with its rivals: the places with the most similar prototypes.
// `places` is in order of id, and has the place of every view.
std::vector<PlacePair> ChoosePairs(std::span<const PrototypePart> places,
                                   const TrainingInput& input, const VoteOptions& options);

}  // namespace wayfix
