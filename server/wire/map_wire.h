// Maps and their training, as the API describes them.
#pragma once

#include "server/engine/edits/view_upload.h"
#include "server/engine/engine.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix {

v1::MapSummary Summarize(const OpenMap& map, Engine& engine);
v1::DescribeMapResponse Describe(OpenMap& map, bool with_grid, Engine& engine);

// If the training has ended, it has ended well.
v1::TrainingProgress ToWire(const TrainingProgress& progress);
v1::AddViewsResponse ToWire(const UploadOutcome& outcome);

}  // namespace wayfix
