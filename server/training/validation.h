#pragma once

#include <span>
#include <vector>

#include "server/place/votes/vote_model.h"
#include "server/training/sampling.h"
#include "server/training/training_run.h"

namespace wayfix {

// How many places are validated against each other at a time.
inline constexpr int kValidationPlaces = 16;

// The votes for a view by classifiers that did not see it.
struct HeldOutVote {
  const View* view;
  VoteTally tally;
};

// Trains every pair of `places` on the views that HoldOut leaves, and votes on the others.
// `words` has a grid for each view of each place.
absl::StatusOr<std::vector<HeldOutVote>> VoteOnHeldOutViews(
    const TrainingRun& run, std::span<const PlaceViews> places,
    std::span<const std::vector<WordGrid>> words, const Vocabulary& vocabulary,
    VoteOptions options);

}  // namespace wayfix
