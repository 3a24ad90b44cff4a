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

// The margin that places off the map may reach, because they are built like those on it.
double MirageMargin(const RouteGraph& route);

// How to read one camera's margins.
struct Reading {
  // The chance that the camera faces a way that the map shows. If not, its frame says nothing.
  double trust = 1;
  // Its usual margin while it was localized; 0 if it has not been. A camera that has matched the
  // map closely is not fooled by a loose resemblance.
  double usual_margin = 0;
};

// Bayes' rule. `comparisons` are judged; stations that were not compared are taken to have failed.
Distribution Update(const Distribution& prior, std::span<const Comparison> comparisons,
                    const Reading& reading, const ViewIndex& index);

}  // namespace wayfix
