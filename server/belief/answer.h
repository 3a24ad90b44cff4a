// From a distribution to what a robot can act on.
#pragma once

#include <span>

#include "server/belief/likelihood.h"

namespace wayfix {

// Sets the status, place, candidates, similar views and off-map probability. `comparisons` are the
// frame's, best first.
void Summarize(const Distribution& distribution, std::span<const Comparison> comparisons,
               const ViewIndex& index, PlaceAnswer& answer);

// Favours the places of recognised landmarks, and their twins, by a bounded factor.
void FavourLandmarks(std::span<const LandmarkEvidence> landmarks, const RouteGraph& route,
                     Distribution& distribution);

// Sets the status, place and candidates from `answer`'s votes alone (Fazl-Ersi 2012, §4).
void SummarizeVotes(PlaceAnswer& answer);

}  // namespace wayfix
