#pragma once

#include <span>
#include <vector>

#include "server/mapping/mapping_options.h"
#include "server/mapping/pass_summary.h"
#include "server/training/training_run.h"

namespace wayfix {

// Checks the passes that are new or changed, solves their views, and writes the structure's parts.
// `views_before` are those of the run's previous model, by id. The summaries are by pass.
absl::StatusOr<std::vector<PassSummary>> TrainStructure(TrainingRun& run,
                                                        std::span<const View> views_before,
                                                        const MappingOptions& options = {});

}  // namespace wayfix
