// Large, immutable values named by their content: views' pixels and models' parts. They are written
// one by one, and count for nothing until a small change set that refers to them is committed.
#pragma once

#include <memory>

#include "server/map/parts.h"
#include "server/store/store.h"

namespace wayfix {

// DataLoss if it is missing or does not match its id.
absl::StatusOr<std::string> ReadBlob(const RecordReader& records, MapId map, PartId id);

// A map's blobs for reading only.
std::shared_ptr<const PartStore> BlobReader(const RecordReader& records, MapId map);

// Writes blobs, and keeps sweeps away from them for as long as it lives. Thread-safe.
class BlobWriter : public PartStore {
 public:
  // Waits for a running sweep to end.
  static absl::StatusOr<std::unique_ptr<BlobWriter>> Begin(Store store, MapId map);

  absl::StatusOr<std::string> Read(PartId id) const override;
  absl::StatusOr<PartId> Write(std::string_view bytes) override;

  // Makes `change`, which refers to the blobs, conflict if a sweep has run after all.
  void Protect(ChangeSet& change) const;

 private:
  BlobWriter(Store store, MapId map, Lease lease, Version last_sweep);

  Store store_;
  MapId map_;
  Lease lease_;
  Version last_sweep_;
};

// Deletes the blobs that no view and no kept model refers to. Aborted while some are being written.
absl::Status SweepBlobs(Store store, MapId map);

}  // namespace wayfix
