#pragma once

#include <map>
#include <mutex>

#include "server/mapping/mapping_input.h"
#include "server/training/training_run.h"

namespace wayfix {

// The features of a run's views. Each view's are found when they are first asked for, and kept as
// a part, so that memory does not grow with the map. Thread-safe.
class FeatureParts {
 public:
  // It starts with those that the run's input and its previous model have.
  explicit FeatureParts(const TrainingRun& run);

  absl::StatusOr<PartId> PartOf(ViewId view);
  absl::StatusOr<std::shared_ptr<const ViewFeatures>> Read(ViewId view);

  // Not thread-safe: no other call may be running.
  const std::map<ViewId, PartId>& found() const { return parts_; }

  // Connects mapping to the run. The result must not outlive this object.
  MappingInput InputFor(std::span<const View* const> views, const MappingOptions& options);

 private:
  const TrainingRun& run_;
  LruCache<ViewId, ViewFeatures> cache_;
  std::mutex mutex_;
  std::map<ViewId, PartId> parts_;
};

}  // namespace wayfix
