#pragma once

#include "server/place/votes/vote_options.h"
#include "server/training/training_run.h"

namespace wayfix {

struct TunedOptions {
  VoteOptions options;
  Parameters chosen;
};

// Tries every combination of the paper's candidates for patch size, step, words and levels on a
// validation split (Fazl-Ersi 2012, §5.2), and returns the most accurate. What `fixed` names stays
// as it is in `options`, which also wins ties. FailedPrecondition if nothing can be held out.
absl::StatusOr<TunedOptions> Tune(const TrainingRun& run, const VoteOptions& options,
                                  const Parameters& fixed);

}  // namespace wayfix
