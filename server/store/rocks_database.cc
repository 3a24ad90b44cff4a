#include "server/store/rocks_database.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/wal_filter.h>

#include "common/status.h"
#include "server/log/log.h"
#include "server/store/keys.h"

namespace wayfix {
namespace {

// Holds the last write's stamp in each column family, since they are flushed at different times. It
// is shorter than any record's key, and sorts after every map.
constexpr const char* kStampKey = "written";

// RocksDB's own LOG file would abort the process when the disk has no room for a line.
class ErrorLogger : public rocksdb::Logger {
 public:
  ErrorLogger() : Logger(rocksdb::ERROR_LEVEL) {}

  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level != rocksdb::ERROR_LEVEL && level != rocksdb::FATAL_LEVEL) return;
    std::array<char, 512> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    Log(Severity::kWarning, "RocksDB reports an error", {{"error", line.data()}});
  }
};

// Finds no stamp in the writes of releases that did not number them.
class StampFinder : public rocksdb::WriteBatch::Handler {
 public:
  rocksdb::Status PutCF(std::uint32_t /*family*/, const rocksdb::Slice& key,
                        const rocksdb::Slice& value) override {
    if (key == kStampKey) stamp = WriteStamp::Decode(value.ToStringView());
    return {};
  }
  rocksdb::Status DeleteCF(std::uint32_t, const rocksdb::Slice&) override { return {}; }
  rocksdb::Status DeleteRangeCF(std::uint32_t, const rocksdb::Slice&,
                                const rocksdb::Slice&) override {
    return {};
  }

  std::optional<WriteStamp> stamp;
};

std::vector<rocksdb::ColumnFamilyDescriptor> DescribeFamilies() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(32 << 20);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  // The write buffers are small, so that flushing them fits into the room of the spare file.
  rocksdb::ColumnFamilyOptions small;
  small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  small.write_buffer_size = 4 << 20;
  small.compression = rocksdb::kLZ4Compression;

  // JPEG and descriptors do not compress, and blob files spare them compactions. SpaceReclaimer
  // collects their garbage, which takes room for at least one file.
  rocksdb::ColumnFamilyOptions large = small;
  large.write_buffer_size = 8 << 20;
  large.enable_blob_files = true;
  large.min_blob_size = 1024;
  large.blob_file_size = 8 << 20;
  return {{rocksdb::kDefaultColumnFamilyName, small}, {"large", large}};
}

// A kill leaves a tail in the page cache, which the next start replays and builds on. RocksDB never
// syncs a log that it has recovered, so a power cut could still open a gap before later writes.
absl::Status SyncLogs(const std::filesystem::path& path, rocksdb::Env& env) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(FromRocks(env.GetChildren(path, &names)));
  for (const std::string& name : names) {
    if (!name.ends_with(".log")) continue;
    std::unique_ptr<rocksdb::WritableFile> log;
    RETURN_IF_ERROR(FromRocks(env.ReopenWritableFile(path / name, &log, {})));
    RETURN_IF_ERROR(FromRocks(log->Sync()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsNoSpace()) return ResourceExhausted("the disk is full ({})", status.ToString());
  if (status.IsCorruption() || status.IsPathNotFound()) {
    return DataLoss("damaged on disk ({})", status.ToString());
  }
  return Unavailable("the store failed ({})", status.ToString());
}

// RocksDB stops at a damaged record, but would go on after a log that is cut short or missing.
class RocksDatabase::Replay : public rocksdb::WalFilter {
 public:
  WalProcessingOption LogRecordFound(unsigned long long /*log_number*/, const std::string& /*name*/,
                                     const rocksdb::WriteBatch& batch, rocksdb::WriteBatch*,
                                     bool*) override {
    if (reach == nullptr) return WalProcessingOption::kStopReplay;
    StampFinder finder;
    if (!batch.Iterate(&finder).ok()) return WalProcessingOption::kCorruptedRecord;
    if (finder.stamp && finder.stamp->number > reach->whole.number + 1) {
      reach->gap = true;
      return WalProcessingOption::kStopReplay;
    }
    if (finder.stamp && finder.stamp->number > reach->whole.number) reach->whole = *finder.stamp;
    return WalProcessingOption::kContinueProcessing;
  }
  const char* Name() const override { return "NumberedReplay"; }

  Reach* reach = nullptr;  // Without one, nothing is replayed.
};

class RocksDatabase::ErrorListener : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    if (compacting && reason == rocksdb::BackgroundErrorReason::kCompaction) *error = {};
  }

  std::atomic<bool> compacting = false;
};

RocksDatabase::RocksDatabase()
    : replay_(std::make_unique<Replay>()), listener_(std::make_shared<ErrorListener>()) {}

RocksDatabase::~RocksDatabase() {
  if (!db_) return;
  rocksdb::CancelAllBackgroundWork(db_.get(), /*wait=*/true);
  for (rocksdb::ColumnFamilyHandle* family : families_) db_->DestroyColumnFamilyHandle(family);
}

absl::StatusOr<std::shared_ptr<RocksDatabase>> RocksDatabase::Open(
    const std::filesystem::path& path, const OpenOptions& options) {
  std::shared_ptr<RocksDatabase> database(new RocksDatabase);
  if (options.create) {
    // RocksDB would make it too, but only after logging its absence as an error.
    RETURN_IF_ERROR(FromRocks(options.env->CreateDirIfMissing(path)));
  } else {
    if (options.writable) RETURN_IF_ERROR(SyncLogs(path, *options.env));
    // The table files alone say with which write the log must begin.
    RocksDatabase tables;
    RETURN_IF_ERROR(tables.OpenWith(
        path,
        {.env = options.env, .recovery = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords}));
    ASSIGN_OR_RETURN(const WriteStamp small, tables.ReadStamp(tables.small()));
    ASSIGN_OR_RETURN(const WriteStamp large, tables.ReadStamp(tables.large()));
    const auto [earlier, later] = std::ranges::minmax(small, large, {}, &WriteStamp::number);
    database->reach_ = {.whole = earlier, .flushed = later};
  }
  database->replay_->reach = &database->reach_;
  const absl::Status opened = database->OpenWith(path, options);
  RETURN_IF_ERROR(absl::IsDataLoss(opened) ? WithContext(opened, "replaying the log") : opened);
  return database;
}

absl::Status RocksDatabase::OpenWith(const std::filesystem::path& path,
                                     const OpenOptions& options) {
  rocksdb::DBOptions rocks;
  rocks.env = options.env;
  rocks.create_if_missing = rocks.create_missing_column_families = options.create;
  rocks.wal_recovery_mode = options.recovery;
  rocks.wal_filter = replay_.get();
  rocks.avoid_flush_during_recovery = options.keep_log;
  rocks.avoid_flush_during_shutdown = true;  // The owner flushes, if there is room.
  rocks.max_total_wal_size = 16 << 20;       // Bounds the replay after a crash.
  rocks.max_open_files = 256;
  rocks.info_log = std::make_shared<ErrorLogger>();
  rocks.listeners = {listener_};
  rocks.stats_dump_period_sec = 0;
  rocks.allow_fallocate = false;

#if ROCKSDB_MAJOR >= 10
  std::unique_ptr<rocksdb::DB> db;
#else
  rocksdb::DB* db = nullptr;
#endif
  const rocksdb::Status opened =
      options.writable
          ? rocksdb::DB::Open(rocks, path, DescribeFamilies(), &families_, &db)
          : rocksdb::DB::OpenForReadOnly(rocks, path, DescribeFamilies(), &families_, &db);
  db_ = std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
  return WithContext(FromRocks(opened), "cannot open " + path.string());
}

absl::StatusOr<WriteStamp> RocksDatabase::ReadStamp(rocksdb::ColumnFamilyHandle* family) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, family, kStampKey, &value);
  if (!status.IsNotFound()) RETURN_IF_ERROR(FromRocks(status));
  return WriteStamp::Decode(value);
}

rocksdb::ColumnFamilyHandle* RocksDatabase::FamilyOf(std::string_view key) const {
  const Kind kind = ParsedKey(key).kind;
  const bool is_large = kind == Kind::kBlob || kind == Kind::kLooks || kind == Kind::kThumbnail;
  return is_large ? large() : small();
}

std::uint64_t RocksDatabase::Total(const std::string& property) const {
  std::uint64_t value = 0;
  db_->GetAggregatedIntProperty(property, &value);
  return value;
}

absl::Status RocksDatabase::Write(rocksdb::WriteBatch& batch, bool sync) {
  // After a failed write RocksDB refuses all others until it is told to try again.
  if (write_failed_) RETURN_IF_ERROR(FromRocks(db_->Resume()));
  // Trying again begins a new log only if there is something to flush, and RocksDB aborts on a
  // write to the log that failed. So the write buffers are never left empty.
  if (Total(rocksdb::DB::Properties::kNumEntriesActiveMemTable) == 0) {
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    db_->Put(unlogged, small(), kStampKey, reach_.whole.Encode());
  }

  const WriteStamp stamp = reach_.whole.Next();
  for (rocksdb::ColumnFamilyHandle* family : families_) {
    RETURN_IF_ERROR(FromRocks(batch.Put(family, kStampKey, stamp.Encode())));
  }
  rocksdb::WriteOptions options;
  options.sync = sync;
  const rocksdb::Status status = db_->Write(options, &batch);
  write_failed_ = !status.ok();
  if (status.ok()) reach_.whole = stamp;
  return FromRocks(status);
}

absl::Status RocksDatabase::Flush() {
  if (write_failed_) return Unavailable("the last write failed");
  rocksdb::FlushOptions at_once;
  at_once.allow_write_stall = true;
  return FromRocks(db_->Flush(at_once, families_));
}

absl::Status RocksDatabase::Compact(const rocksdb::CompactRangeOptions& options,
                                    rocksdb::ColumnFamilyHandle* family) {
  if (write_failed_) return Unavailable("the last write failed");
  listener_->compacting = true;
  const rocksdb::Status status = db_->CompactRange(options, family, nullptr, nullptr);
  listener_->compacting = false;
  return FromRocks(status);
}

}  // namespace wayfix
