// The steps by which a learning frame changes the map, in their order.
#pragma once

#include <optional>
#include <vector>

#include "server/landmark/matches.h"
#include "server/landmark/upkeep/draft.h"
#include "server/landmark/upkeep/whereabouts.h"

namespace wayfix {

// What the steps share while they decide one frame's changes.
struct Upkeep {
  const LandmarkContext& context;
  const FrameIndex& index;
  const LearningContext& learning;
  const LandmarkMatches& matches;
  const Whereabouts whereabouts;
  const FramePoints points;

  std::vector<Sighting> sightings;  // Those whose landmarks stay in the map.
  std::vector<Sighting> displaced;  // Of landmarks that are not where the map has them.
  std::vector<Absence> absences;
  std::optional<Attention> attention;  // Absent until a step has needed it.
  LandmarkMemory memory;
  Draft draft;

  const UpkeepOptions& options() const { return context.options.upkeep; }
  const CameraMemory& camera() const { return memory.Of(context.frame.camera); }

  bool parked() const {
    constexpr double kParkedS = 1.9;  // Ten frames that have no times.
    return options().selective && camera().still_s >= kParkedS;
  }
};

// Looks for each named landmark where the verified pose puts it, unless it has been found there.
// The search of the whole frame cannot choose between identical things that stand side by side. One
// that is not there counts as absent. Streams that only recognise take this step and the next.
void SeekNamedByPose(Upkeep& upkeep);

// Counts as displaced each named landmark that the verified pose puts elsewhere, and keeps one name
// for each thing in the frame. A landmark whose name is kept is not absent.
void ReviewNamed(Upkeep& upkeep);

// Forgets the landmarks that move against their surroundings, between frames or since an earlier
// pass. A named one is marked as moved instead.
void ObserveMoves(Upkeep& upkeep);

// Lowers the persistence of each landmark that is plainly not where it should be, once a visit, and
// forgets those that are then too unlikely to be there. A named one is marked as missing instead.
void ObserveMisses(Upkeep& upkeep);

// Updates the weights, counts, position and appearances of each landmark recognised, and moves it
// out of the unplaced shard. A parked camera records one sighting, not one a frame.
void RecordSightings(Upkeep& upkeep);

// Gives a duplicate's first appearance and its history to the landmark that it repeats.
void MergeDuplicates(Upkeep& upkeep);

// Makes landmarks of the salient regions that are new and distinctive (Espinace et al., §3.1.4).
void AddLandmarks(Upkeep& upkeep);

// Stores where each landmark lies beside the others in the frame, if its record is written anyway.
void LinkNeighbours(Upkeep& upkeep);

}  // namespace wayfix
