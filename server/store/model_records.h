// Reading and writing which models a map has.
#pragma once

#include <optional>

#include "server/map/parts.h"
#include "server/store/change_set.h"

namespace wayfix {

// A manifest, with its long list of parts in a blob.
struct ModelEntry {
  std::uint64_t version = 0;
  std::uint64_t revision = 0;  // Of the layout that it was trained on.
  int kind = 0;
  TrainingSettings settings;
  PartId parts;
  bool automatic = false;  // The server trained it by itself, on refreshed views.
};

struct Models {
  Version version = 0;
  std::optional<ModelEntry> current;
  std::optional<ModelEntry> previous;  // What a rollback brings back.
  std::uint64_t last_model_version = 0;
};

absl::StatusOr<Models> ReadModels(const RecordReader& records, MapId map);
// For replacing the record: one that does not parse reads as listing no model.
absl::StatusOr<Models> ReadModelsOrNone(const RecordReader& records, MapId map);
absl::StatusOr<Manifest> ReadManifest(const RecordReader& records, MapId map,
                                      const ModelEntry& entry);

// Also expects the version that `models` was read at.
void PutModels(const Models& models, ChangeSet& change);
absl::StatusOr<ModelEntry> WriteManifest(const Manifest& manifest, std::uint64_t revision,
                                         PartStore& blobs);

}  // namespace wayfix
