#include "server/store/model_records.h"

#include "server/store/blobs.h"
#include "server/store/codec.h"

namespace wayfix {
namespace {

ModelEntry ToEntry(const storage::Models::Entry& stored) {
  return {.version = stored.version(),
          .revision = stored.revision(),
          .kind = stored.kind(),
          .settings = {.recipe = stored.paper_recipe() ? Recipe::kPaper : Recipe::kDefault,
                       .tune = stored.tune(),
                       .parameters = {stored.parameters().begin(), stored.parameters().end()}},
          .parts = Digest::FromBytes(stored.parts_blob()),
          .automatic = stored.automatic()};
}

storage::Models::Entry ToStored(const ModelEntry& entry) {
  storage::Models::Entry stored;
  stored.set_version(entry.version);
  stored.set_revision(entry.revision);
  stored.set_kind(entry.kind);
  stored.set_paper_recipe(entry.settings.recipe == Recipe::kPaper);
  stored.set_tune(entry.settings.tune);
  stored.mutable_parameters()->insert(entry.settings.parameters.begin(),
                                      entry.settings.parameters.end());
  stored.set_parts_blob(entry.parts.Bytes());
  stored.set_automatic(entry.automatic);
  return stored;
}

}  // namespace

absl::StatusOr<Models> ReadModels(const RecordReader& records, MapId map) {
  const std::string key = Key(map, Kind::kModels);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  ASSIGN_OR_RETURN(const auto stored, Parse<storage::Models>(key, record.value));
  Models models{.version = record.version, .last_model_version = stored.last_version()};
  if (stored.has_current()) models.current = ToEntry(stored.current());
  if (stored.has_previous()) models.previous = ToEntry(stored.previous());
  return models;
}

absl::StatusOr<Models> ReadModelsOrNone(const RecordReader& records, MapId map) {
  ASSIGN_OR_RETURN(const Record record, records.Get(Key(map, Kind::kModels)));
  absl::StatusOr<Models> models = ReadModels(records, map);
  if (absl::IsDataLoss(models.status())) return Models{.version = record.version};
  return models;
}

absl::StatusOr<Manifest> ReadManifest(const RecordReader& records, MapId map,
                                      const ModelEntry& entry) {
  const std::string key = Key(map, Kind::kBlob, entry.parts.Bytes());
  ASSIGN_OR_RETURN(const std::string blob, ReadBlob(records, map, entry.parts));
  ASSIGN_OR_RETURN(const auto parts, Parse<storage::Parts>(key, blob));
  if (parts.names_size() != parts.blobs_size()) return Damaged(key);
  Manifest manifest{.kind = entry.kind, .version = entry.version, .settings = entry.settings};
  for (int i = 0; i < parts.names_size(); ++i) {
    manifest.parts.emplace_hint(manifest.parts.end(), parts.names(i),
                                Digest::FromBytes(parts.blobs(i)));
  }
  return manifest;
}

void PutModels(const Models& models, ChangeSet& change) {
  storage::Models stored;
  if (models.current) *stored.mutable_current() = ToStored(*models.current);
  if (models.previous) *stored.mutable_previous() = ToStored(*models.previous);
  stored.set_last_version(models.last_model_version);
  change.Expect(Key(change.map, Kind::kModels), models.version);
  change.Put(Key(change.map, Kind::kModels), stored.SerializeAsString());
}

absl::StatusOr<ModelEntry> WriteManifest(const Manifest& manifest, std::uint64_t revision,
                                         PartStore& blobs) {
  storage::Parts parts;
  for (const auto& [name, id] : manifest.parts) {
    parts.add_names(name);
    parts.add_blobs(id.Bytes());
  }
  ASSIGN_OR_RETURN(const PartId id, blobs.Write(parts.SerializeAsString()));
  return ModelEntry{manifest.version, revision, manifest.kind, manifest.settings, id};
}

}  // namespace wayfix
