// Encoding views before there is a model of them.
#pragma once

#include <vector>

#include "server/place/views/view_encoder.h"
#include "server/training/training_run.h"

namespace wayfix {

// From a sample of `views`, which is not empty.
absl::StatusOr<ViewEncoder> TrainSurveyEncoder(const TrainingRun& run,
                                               const std::vector<const View*>& views);

absl::StatusOr<Encoding> EncodeView(const TrainingRun& run, const ViewEncoder& encoder,
                                    const View& view);

}  // namespace wayfix
