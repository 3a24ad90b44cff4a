#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string_view>

#include <absl/status/statusor.h>
#include <rocksdb/db.h>

#include "server/store/sync_mark.h"

namespace wayfix {

// DataLoss for damage, ResourceExhausted for a full disk, and Unavailable for what may pass.
absl::Status FromRocks(const rocksdb::Status& status);

// An open RocksDB whose writes are numbered. Its log is replayed only as far as no number is
// missing. Thread-safe, but Write is for one thread at a time.
class RocksDatabase {
 public:
  struct OpenOptions {
    rocksdb::Env* env = nullptr;
    bool writable = false;  // Otherwise no file is touched.
    bool create = false;
    // Leaves what the log holds in the log, which takes no room, instead of flushing it.
    bool keep_log = false;
    rocksdb::WALRecoveryMode recovery = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  };

  // How far the writes reach.
  struct Reach {
    WriteStamp whole;    // This write and all before it are there.
    WriteStamp flushed;  // The last of which any part is in a table file.
    bool gap = false;    // The log goes on after a missing write.
  };

  static absl::StatusOr<std::shared_ptr<RocksDatabase>> Open(const std::filesystem::path& path,
                                                             const OpenOptions& options);

  RocksDatabase(const RocksDatabase&) = delete;
  RocksDatabase& operator=(const RocksDatabase&) = delete;
  ~RocksDatabase();

  rocksdb::DB& db() const { return *db_; }

  // Records that sightings rewrite are kept apart from large ones, so that compacting the first
  // does not copy the second.
  rocksdb::ColumnFamilyHandle* small() const { return families_[0]; }
  rocksdb::ColumnFamilyHandle* large() const { return families_[1]; }
  rocksdb::ColumnFamilyHandle* FamilyOf(std::string_view key) const;

  // An integer property, summed over the column families.
  std::uint64_t Total(const std::string& property) const;

  // For the thread that writes.
  const Reach& reach() const { return reach_; }

  // Adds the next number to the batch, and writes it.
  absl::Status Write(rocksdb::WriteBatch& batch, bool sync);

  // Moves everything from the log into table files.
  absl::Status Flush();

  // Unlike RocksDB's own compactions, one that fails does not stop later writes.
  absl::Status Compact(const rocksdb::CompactRangeOptions& options,
                       rocksdb::ColumnFamilyHandle* family);

 private:
  class Replay;
  class ErrorListener;

  RocksDatabase();
  absl::Status OpenWith(const std::filesystem::path& path, const OpenOptions& options);
  absl::StatusOr<WriteStamp> ReadStamp(rocksdb::ColumnFamilyHandle* family) const;

  std::unique_ptr<Replay> replay_;
  std::shared_ptr<ErrorListener> listener_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  Reach reach_;
  std::atomic<bool> write_failed_ = false;
};

}  // namespace wayfix
