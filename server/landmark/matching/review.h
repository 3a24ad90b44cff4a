// Checks of a frame's sightings against its range and against each other.
#pragma once

#include <vector>

#include "server/landmark/depth.h"
#include "server/landmark/matching/search.h"

namespace wayfix {

// A sighting of the same patch of the image as that of an older landmark.
struct Duplicate {
  Sighting sighting;
  LandmarkId of;
};

// The landmark's centre in metres from the camera; zero unless three of its inliers have a depth.
cv::Vec3f CenterOfSighting(const Sighting& sighting, const FramePoints& points,
                           const Features& features, const Pinhole& pinhole);

// Where range is known, sets each sighting's centre and drops those of the wrong size in metres.
void CheckRange(const Frame& frame, const Features& features, std::vector<Sighting>& sightings);

// Whether two sightings share their box and their features.
bool ShowSameThing(const Sighting& a, const Sighting& b);

// Whether range shows it at its usual distances from at least two neighbours.
bool KeepsItsDistances(const Sighting& sighting, const std::vector<Sighting>& sightings);

// Takes out the sightings of landmarks that are no longer at their distances from neighbours which
// have kept theirs: things that were moved, or that only look like the landmark.
std::vector<Sighting> TakeDisplaced(std::vector<Sighting>& sightings);

// Leaves one sighting for each thing. Duplicates from two shards may be two things that look alike,
// so the one kept is from the shard that comes first in `scope`, and then the oldest. A named
// landmark is never taken out, and never takes another's place.
std::vector<Duplicate> TakeDuplicates(const Scope& scope, std::vector<Sighting>& sightings);

}  // namespace wayfix
