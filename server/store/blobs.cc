#include "server/store/blobs.h"

#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "server/store/layout_records.h"
#include "server/store/model_records.h"

namespace wayfix {
namespace {

class ReadOnlyBlobs : public PartStore {
 public:
  ReadOnlyBlobs(const RecordReader& records, MapId map) : records_(records), map_(map) {}

  absl::StatusOr<std::string> Read(PartId id) const override {
    return ReadBlob(records_, map_, id);
  }
  absl::StatusOr<PartId> Write(std::string_view /*bytes*/) override {
    return FailedPrecondition("these parts are read-only");
  }

 private:
  const RecordReader& records_;
  MapId map_;
};

absl::StatusOr<std::set<PartId>> BlobsInUse(const RecordReader& records, MapId map) {
  std::set<PartId> used;
  ASSIGN_OR_RETURN(const std::vector<StoredView> views, ReadViews(records, map));
  for (const StoredView& view : views) used.insert({view.jpeg, view.depth_png});
  ASSIGN_OR_RETURN(const Models models, ReadModels(records, map));
  for (const std::optional<ModelEntry>& entry : {models.current, models.previous}) {
    if (!entry) continue;
    used.insert(entry->parts);
    // A model whose list of parts is lost can never load, so it holds on to nothing.
    const absl::StatusOr<Manifest> manifest = ReadManifest(records, map, *entry);
    if (absl::IsDataLoss(manifest.status())) continue;
    RETURN_IF_ERROR(manifest.status());
    for (const auto& [name, id] : manifest->parts) used.insert(id);
  }
  return used;
}

}  // namespace

absl::StatusOr<std::string> ReadBlob(const RecordReader& records, MapId map, PartId id) {
  ASSIGN_OR_RETURN(Record record, records.Get(Key(map, Kind::kBlob, id.Bytes())));
  if (record.version == 0) return DataLoss("blob {} is missing", id.Hex());
  if (Digest::Of(record.value) != id) return DataLoss("blob {} is damaged", id.Hex());
  return std::move(record.value);
}

std::shared_ptr<const PartStore> BlobReader(const RecordReader& records, MapId map) {
  return std::make_shared<ReadOnlyBlobs>(records, map);
}

BlobWriter::BlobWriter(Store store, MapId map, Lease lease, Version last_sweep)
    : store_(store), map_(map), lease_(std::move(lease)), last_sweep_(last_sweep) {}

absl::StatusOr<std::unique_ptr<BlobWriter>> BlobWriter::Begin(Store store, MapId map) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  absl::StatusOr<Lease> lease = store.log.Begin(Job::kWritingBlobs, map);
  while (absl::IsAborted(lease.status()) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(10ms);
    lease = store.log.Begin(Job::kWritingBlobs, map);
  }
  RETURN_IF_ERROR(lease.status());
  ASSIGN_OR_RETURN(const Record sweep, store.records().Get(Key(map, Kind::kSweep)));
  return std::unique_ptr<BlobWriter>(new BlobWriter(store, map, *std::move(lease), sweep.version));
}

absl::StatusOr<std::string> BlobWriter::Read(PartId id) const {
  return ReadBlob(store_.records(), map_, id);
}

absl::StatusOr<PartId> BlobWriter::Write(std::string_view bytes) {
  const PartId id = Digest::Of(bytes);
  if (Read(id).ok()) return id;
  ChangeSet change(map_);
  change.sync = false;
  change.Put(Key(map_, Kind::kBlob, id.Bytes()), std::string(bytes));
  change.Put(Key(map_, Kind::kBlobEntry, id.Bytes()));
  RETURN_IF_ERROR(store_.log.CommitAndWait(std::move(change)));
  return id;
}

void BlobWriter::Protect(ChangeSet& change) const {
  change.Expect(Key(map_, Kind::kSweep), last_sweep_);
}

absl::Status SweepBlobs(Store store, MapId map) {
  ASSIGN_OR_RETURN(const Lease lease, store.log.Begin(Job::kSweeping, map));
  const std::unique_ptr<const RecordReader> records = store.records().Snapshot();
  ChangeSet change(map);
  for (const Kind referrer : {Kind::kLayout, Kind::kModels}) {
    RETURN_IF_ERROR(change.ReadAndExpect(*records, Key(map, referrer)).status());
  }
  ASSIGN_OR_RETURN(const std::set<PartId> used, BlobsInUse(*records, map));
  RETURN_IF_ERROR(records->Scan(Key(map, Kind::kBlobEntry), {},
                                [&](std::string_view key, Version, std::string_view) {
                                  const std::string_view id = ParsedKey(key).tail;
                                  if (!used.contains(Digest::FromBytes(id))) {
                                    change.Delete(Key(map, Kind::kBlob, id));
                                    change.Delete(std::string(key));
                                  }
                                  return true;
                                }));
  if (change.writes.empty()) return absl::OkStatus();
  change.Put(Key(map, Kind::kSweep));
  return store.log.CommitAndWait(std::move(change));
}

}  // namespace wayfix
