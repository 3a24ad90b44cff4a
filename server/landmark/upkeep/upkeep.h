// The steps by which a learning frame changes the map, in their order.
#pragma once

#include <optional>
#include <vector>

#include "server/landmark/matches.h"
#include "server/landmark/upkeep/draft.h"
#include "server/landmark/upkeep/whereabouts.h"

namespace wayfix {

struct Upkeep {
  const LandmarkContext& context;
  const LearningContext& learning;
  const LandmarkMatches& matches;
  const Whereabouts whereabouts;
  const FramePoints points;

  std::vector<Sighting> sightings;     // Those whose landmarks stay in the map.
  std::optional<Attention> attention;  // Once it has been paid for.
  LandmarkMemory memory;
  Draft draft;

  const UpkeepOptions& options() const { return context.options.upkeep; }
  bool parked() const { return options().selective && matches.motion.parked(); }
};

// Forgets what moves against its surroundings, between frames or since an earlier pass.
void ForgetMovers(Upkeep& upkeep);

// Counts a miss against each landmark that is plainly not where its neighbours say, once a pass,
// and forgets those with too many in a row.
void ForgetMissing(Upkeep& upkeep);

// Updates the weights, counts, position and appearances of each landmark recognised, and moves it
// out of the unplaced shard. A parked camera records one sighting, not one a frame.
void RecordSightings(Upkeep& upkeep);

// Gives a duplicate's appearances and history to the landmark that it repeats.
void MergeDuplicates(Upkeep& upkeep);

// Makes landmarks of the salient regions that are new and distinctive (Espinace et al., §3.1.4).
void AddLandmarks(Upkeep& upkeep);

// Notes in each landmark that is written anyway where it lies beside the others in the frame.
void LinkNeighbours(Upkeep& upkeep);

}  // namespace wayfix
