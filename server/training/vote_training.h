#pragma once

#include <vector>

#include "server/training/training_run.h"
#include "server/training/validation.h"

namespace wayfix {

struct TrainedVotes {
  Parameters tuned;
  std::vector<HeldOutVote> held_out;  // Only in the paper recipe.
};

// Adds the parts of a VoteModel to the run's manifest. A place is described again only if its views
// changed, and a pair trained again only if one of its places was. Everything is done again when
// the vote options change, or most of the map is newer than its vocabulary.
absl::StatusOr<TrainedVotes> TrainVotes(TrainingRun& run, const TrainingSettings& settings,
                                        const VoteOptions& options);

}  // namespace wayfix
