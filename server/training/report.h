// What a training tells its user about the map's weak spots.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/training/train.h"
#include "server/training/training_run.h"
#include "server/training/validation.h"

namespace wayfix {

// The places that took two or more, and at least a quarter, of another's held-out views. Worst
// first.
std::vector<TrainingReport::Confusion> FindConfusions(std::span<const HeldOutVote> votes);

// Places with under five views, and those of which half is taken for other places.
std::vector<PlaceId> FindPlacesNeedingViews(const Topology& topology, std::span<const View> views,
                                            std::span<const TrainingReport::Confusion> confusions);

// Warnings about passes that clash with each other or lie off the grid. Contradicted passes are
// left out.
absl::StatusOr<std::vector<std::string>> FindSurveyWarnings(const TrainingRun& run,
                                                            std::span<const PassSummary> passes);

}  // namespace wayfix
