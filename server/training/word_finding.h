#pragma once

#include <vector>

#include "server/place/votes/vocabulary.h"
#include "server/place/votes/vote_options.h"
#include "server/training/training_run.h"

namespace wayfix {

// Clusters a seeded sample of the patches of `views`, of which there is at least one.
// FailedPrecondition if they show no texture at all.
absl::StatusOr<Vocabulary> FindWords(const TrainingRun& run, const std::vector<const View*>& views,
                                     const VoteOptions& options);

// The words of each of `views`.
absl::StatusOr<std::vector<WordGrid>> AssignWords(const TrainingRun& run,
                                                  const std::vector<const View*>& views,
                                                  const Vocabulary& vocabulary,
                                                  const DenseSiftOptions& sift);

}  // namespace wayfix
