#include "server/store/catalog.h"

#include <utility>
#include <vector>

#include "server/store/codec.h"

namespace wayfix {
namespace {

// Makes the map of that name, if there is one, debris. Returns whether there was.
absl::StatusOr<bool> Retire(const RecordReader& records, const std::string& name,
                            ChangeSet& change) {
  const std::string key = Key(kCatalog, Kind::kName, name);
  ASSIGN_OR_RETURN(const Record record, change.ReadAndExpect(records, key));
  if (record.version == 0) return false;
  ASSIGN_OR_RETURN(const std::uint64_t id, ParseNumber(key, record.value));
  change.Put(Key(kCatalog, Kind::kDebris, MapId{id}));
  return true;
}

absl::Status Erase(Store store, MapId map, Version debris_version) {
  ASSIGN_OR_RETURN(const Lease lease, store.log.Begin(Job::kSweeping, map));
  const std::string key = Key(kCatalog, Kind::kDebris, map);
  // Rewriting the mark first stops a draft from being published while it is erased.
  ChangeSet claim(kCatalog);
  claim.Expect(key, debris_version);
  claim.Put(key);
  RETURN_IF_ERROR(store.log.CommitAndWait(std::move(claim)));

  ChangeSet erasure(map);
  erasure.erases_map = true;
  RETURN_IF_ERROR(store.log.CommitAndWait(std::move(erasure)));

  ChangeSet release(kCatalog);
  release.Delete(key);
  return store.log.CommitAndWait(std::move(release));
}

}  // namespace

absl::StatusOr<std::map<std::string, MapId>> ReadCatalog(const RecordReader& records) {
  std::map<std::string, MapId> maps;
  RETURN_IF_ERROR(ScanMessages<storage::Number>(
      records, Key(kCatalog, Kind::kName), [&](std::string_view key, const storage::Number& id) {
        maps.emplace(ParsedKey(key).tail, MapId{id.value()});
        return true;
      }));
  return maps;
}

absl::StatusOr<MapId> ReadLastMap(const RecordReader& records) {
  const std::string key = Key(kCatalog, Kind::kLastMap);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  ASSIGN_OR_RETURN(const std::uint64_t last, ParseNumber(key, record.value));
  return MapId{last};
}

absl::StatusOr<DraftMap> BeginMap(Store store) {
  DraftMap draft;
  RETURN_IF_ERROR(store.log.CommitWithRetries(kCatalog, [&](ChangeSet& change) -> absl::Status {
    const std::string key = Key(kCatalog, Kind::kLastMap);
    ASSIGN_OR_RETURN(const Record record, change.ReadAndExpect(store.records(), key));
    ASSIGN_OR_RETURN(const std::uint64_t last, ParseNumber(key, record.value));
    draft.id = {last + 1};
    ASSIGN_OR_RETURN(draft.lease, store.log.Begin(Job::kWritingBlobs, draft.id));
    change.Put(key, SerializeNumber(draft.id.value));
    change.Put(Key(kCatalog, Kind::kDebris, draft.id));
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(const Record debris,
                   store.records().Get(Key(kCatalog, Kind::kDebris, draft.id)));
  draft.debris_version = debris.version;

  ChangeSet creation(draft.id);
  creation.creates_map = true;
  creation.sync = false;
  creation.Put(Key(draft.id, Kind::kEpoch));
  RETURN_IF_ERROR(store.log.CommitAndWait(std::move(creation)));
  return draft;
}

absl::Status PublishMap(Store store, const DraftMap& draft, const std::string& name, bool replace) {
  return store.log.CommitWithRetries(kCatalog, [&](ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(const bool taken, Retire(store.records(), name, change));
    if (taken && !replace) return AlreadyExists("there is already a map '{}'", name);
    change.Expect(Key(kCatalog, Kind::kDebris, draft.id), draft.debris_version);
    change.Delete(Key(kCatalog, Kind::kDebris, draft.id));
    change.Put(Key(kCatalog, Kind::kName, name), SerializeNumber(draft.id.value));
    return absl::OkStatus();
  });
}

absl::Status UnpublishMap(Store store, const std::string& name) {
  return store.log.CommitWithRetries(kCatalog, [&](ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(const bool existed, Retire(store.records(), name, change));
    if (!existed) return NotFound("there is no map '{}'", name);
    change.Delete(Key(kCatalog, Kind::kName, name));
    return absl::OkStatus();
  });
}

absl::Status EraseDebris(Store store) {
  std::vector<std::pair<MapId, Version>> debris;
  RETURN_IF_ERROR(
      store.records().Scan(Key(kCatalog, Kind::kDebris), {},
                           [&](std::string_view key, Version version, std::string_view) {
                             debris.emplace_back(ParsedKey(key).id<MapId>(), version);
                             return true;
                           }));
  for (const auto& [map, version] : debris) {
    if (absl::Status status = Erase(store, map, version); !absl::IsAborted(status)) {
      RETURN_IF_ERROR(status);
    }
  }
  return absl::OkStatus();
}

}  // namespace wayfix
