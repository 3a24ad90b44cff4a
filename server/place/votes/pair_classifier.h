#pragma once

#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "server/map/ids.h"
#include "server/place/votes/discriminant.h"
#include "server/place/votes/hierarchy.h"
#include "server/place/votes/vote_options.h"

namespace wayfix {

// The most views of one place that its classifiers are trained on.
inline constexpr int kMaxPlaceViews = kMaxPairViews / 2;

// Two places, the lower id first.
using PlacePair = std::pair<PlaceId, PlaceId>;

// Positive margins are for the pair's first place.
using PairClassifier = std::variant<Hierarchy, Discriminant>;

// A place's views, as the classifiers read them.
struct Examples {
  // `views` holds 1 to kMaxPlaceViews grids, of a vocabulary of `words`.
  Examples(std::span<const WordGrid> views, int words, const VoteOptions& options);

  PyramidShape shape;
  std::vector<Profile> profiles;
  std::vector<Pyramid> pyramids;  // Only for hierarchies.
};

PairClassifier TrainPair(const Examples& first, const Examples& second, const VoteOptions& options);

}  // namespace wayfix
