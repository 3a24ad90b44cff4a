// From a map's stored views to a stored model that serves.
#pragma once

#include "server/engine/edits/layout_edit.h"
#include "server/engine/jobs/training_job.h"
#include "server/store/blobs.h"

namespace wayfix {

// What a job that builds a model works with. It holds the map's training lease.
struct BuildContext {
  OpenMap& map;
  BlobWriter& blobs;
  const Limits& limits;
  int threads = 1;
  const JobControl& control;
};

// A model whose parts are stored, and which has been loaded once to prove it.
struct BuiltModel {
  ModelEntry entry;
  TrainingOutcome outcome;
};

// By id.
std::vector<View> ViewsOf(const LayoutEdit& layout);
// It refers to all three arguments.
TrainingInput InputFor(const BuildContext& context, const LayoutEdit& layout,
                       std::span<const View> views);

// Trains the model that follows those of `models`, on the layout as it stands in the edit.
absl::StatusOr<BuiltModel> BuildModel(const BuildContext& context, const LayoutEdit& layout,
                                      const Models& models, const TrainingSettings& settings,
                                      bool from_scratch, std::map<ViewId, PartId> features = {});

// Finds poses and places for the views that have none, trains, and swaps the model in. An
// `automatic` model is never the one that a rollback returns to.
absl::StatusOr<TrainingOutcome> TrainMap(const BuildContext& context,
                                         const TrainingSettings& settings, bool from_scratch,
                                         bool automatic = false);

// Swaps the map's model with the one before it, and pauses refreshing. The caller holds the
// training lease.
absl::Status SwapWithPreviousModel(OpenMap& map);

}  // namespace wayfix
