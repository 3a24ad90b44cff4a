#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "server/store/disk_room.h"
#include "server/store/rocks_database.h"

namespace wayfix {

// Gives the space of deleted records back to the disk, on a thread of its own. RocksDB alone would
// do so only after many more writes, which a full disk does not allow.
class SpaceReclaimer {
 public:
  // Both must outlive it.
  SpaceReclaimer(RocksDatabase& database, DiskRoom& room);

  // Says that records worth the trouble have just been deleted from this column family.
  void NoteDeletion(rocksdb::ColumnFamilyHandle* family);

 private:
  void Run(const std::stop_token& stop);
  absl::Status DropDeleted(rocksdb::ColumnFamilyHandle* family);
  absl::Status RewriteBlobFiles();
  absl::Status Compact(rocksdb::ColumnFamilyHandle* family, double share_of_blob_files);
  std::atomic<std::uint64_t>& LastDeletion(rocksdb::ColumnFamilyHandle* family);

  RocksDatabase& database_;
  DiskRoom& room_;
  // RocksDB's sequence numbers; 0 once the space is back.
  std::atomic<std::uint64_t> small_deletion_ = 0;
  std::atomic<std::uint64_t> large_deletion_ = 0;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace wayfix
