// Turns alignment scores, code similarities and votes into evidence.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/belief/distribution.h"
#include "server/belief/place_options.h"
#include "server/map/place_answer.h"

namespace wayfix {

// A frame set against one station.
struct Comparison {
  Hit hit;
  std::optional<Alignment> alignment;  // None only where alignment is switched off.
  // The three cues together, in units of alignment score; about 0 for a view of somewhere else.
  float margin = 0;
};

struct Cues {
  const ViewIndex& index;
  std::span<const PlaceVotes> votes;
  int possible_votes = 0;
  float least_similarity = 0;  // On the shortlist.
  const PlaceOptions& options;
};

// Sets each margin, and orders the comparisons by it, best first.
void JudgeComparisons(const Cues& cues, std::vector<Comparison>& comparisons);

// Bayes' rule. Stations that were not compared are taken to have failed. `trust` is the chance that
// the camera faces a way that the map shows, without which its frame says nothing.
Distribution Update(const Distribution& prior, std::span<const Comparison> comparisons,
                    double trust, const ViewIndex& index);

}  // namespace wayfix
