// Chooses among a stream's several maps. A frame runs through the whole pipeline in the likeliest
// map, and is only aligned with a few views of the others.
#pragma once

#include <span>
#include <vector>

#include "server/belief/map_belief.h"
#include "server/pipeline/pipeline.h"

namespace wayfix {

struct CandidateInMap {
  int map = 0;
  Candidate candidate;  // Its probability is the map's.
};

// Updates `belief` by a frame that was perceived in its likeliest map. Returns the best view of
// each other map that is still likely, likeliest first. A map that cannot be read is skipped.
std::vector<CandidateInMap> CompareMaps(const Perception& seen,
                                        std::span<const MapSnapshot* const> maps,
                                        MapBelief& belief);

// What a stream still knows once it is in another map: its odometry, and how its cameras are
// turned.
StreamMemory InAnotherMap(const StreamMemory& memory);

}  // namespace wayfix
