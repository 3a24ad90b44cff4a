#include "server/store/rocks_records.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include "common/status.h"
#include "server/store/data_folder.h"
#include "server/store/keys.h"

namespace wayfix {
namespace {

// A stored value is its version, then its content.
constexpr std::size_t kVersionBytes = sizeof(Version);

absl::Status Translate(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsNoSpace()) return ResourceExhausted("the disk is full ({})", status.ToString());
  if (status.IsCorruption()) return DataLoss("damaged on disk ({})", status.ToString());
  return Unavailable("the store failed ({})", status.ToString());
}

std::string KeyAfterPrefix(std::string_view prefix) {
  std::string end(prefix);
  while (end.back() == '\xff') end.pop_back();
  ++end.back();
  return end;
}

// Records that sightings rewrite are kept apart from large ones, so that compacting the first does
// not copy the second.
struct Families {
  rocksdb::ColumnFamilyHandle* small = nullptr;
  rocksdb::ColumnFamilyHandle* large = nullptr;

  rocksdb::ColumnFamilyHandle* Of(std::string_view key) const {
    const Kind kind = ParsedKey(key).kind;
    return kind == Kind::kBlob || kind == Kind::kLooks || kind == Kind::kThumbnail ? large : small;
  }
};

class RocksReader : public RecordReader {
 public:
  RocksReader(rocksdb::DB& db, Families families, const rocksdb::Snapshot* snapshot)
      : db_(db), families_(families) {
    options_.snapshot = snapshot;
  }
  ~RocksReader() override {
    if (options_.snapshot != nullptr) db_.ReleaseSnapshot(options_.snapshot);
  }

  absl::StatusOr<Record> Get(std::string_view key) const override {
    rocksdb::PinnableSlice stored;
    const rocksdb::Status status = db_.Get(options_, families_.Of(key), key, &stored);
    if (status.IsNotFound()) return Record{};
    if (!status.ok()) return WithContext(Translate(status), DescribeKey(key));
    if (stored.size() < kVersionBytes) return DataLoss("{} has no version", DescribeKey(key));
    const std::string_view bytes = stored.ToStringView();
    return Record{DecodeNumber(bytes), std::string(bytes.substr(kVersionBytes))};
  }

  absl::Status Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    const std::string end = KeyAfterPrefix(prefix);
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options = options_;
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> cursor(db_.NewIterator(options, families_.Of(prefix)));
    for (cursor->Seek(std::max(prefix, from)); cursor->Valid(); cursor->Next()) {
      const std::string_view key = cursor->key().ToStringView();
      const std::string_view bytes = cursor->value().ToStringView();
      if (bytes.size() < kVersionBytes) return DataLoss("{} has no version", DescribeKey(key));
      ASSIGN_OR_RETURN(const bool more,
                       visit(key, DecodeNumber(bytes), bytes.substr(kVersionBytes)));
      if (!more) break;
    }
    return Translate(cursor->status());
  }

 private:
  rocksdb::DB& db_;
  Families families_;
  rocksdb::ReadOptions options_;
};

class RocksRecords : public Records {
 public:
  RocksRecords(std::unique_ptr<DataFolder> folder, rocksdb::DB* db, Families families,
               std::uint64_t reserve_bytes)
      : folder_(std::move(folder)),
        db_(db),
        families_(families),
        latest_(*db, families, nullptr),
        reserve_bytes_(reserve_bytes) {}

  ~RocksRecords() override {
    rocksdb::CancelAllBackgroundWork(db_.get(), /*wait=*/true);
    db_->DestroyColumnFamilyHandle(families_.small);
    db_->DestroyColumnFamilyHandle(families_.large);
  }

  absl::StatusOr<Record> Get(std::string_view key) const override { return latest_.Get(key); }

  absl::Status Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    return latest_.Scan(prefix, from, visit);
  }

  std::unique_ptr<const RecordReader> Snapshot() const override {
    return std::make_unique<RocksReader>(*db_, families_, db_->GetSnapshot());
  }

  absl::Status Apply(std::span<const Write> writes, bool sync) override {
    if (!std::ranges::all_of(writes, MayUseReserve)) RETURN_IF_ERROR(CheckRoom());
    // After a failed write RocksDB refuses all others until it is told to try again.
    if (failed_) RETURN_IF_ERROR(Translate(db_->Resume()));

    rocksdb::WriteBatch batch;
    for (const Write& write : writes) RETURN_IF_ERROR(Translate(Add(write, batch)));
    rocksdb::WriteOptions options;
    options.sync = sync;
    const rocksdb::Status status = db_->Write(options, &batch);
    failed_ = !status.ok();
    if (!failed_) DropErasedFiles(writes);
    return Translate(status);
  }

  DiskUsage usage() const override {
    using Properties = rocksdb::DB::Properties;
    const auto total = [&](const std::string& property) {
      std::uint64_t value = 0;
      db_->GetAggregatedIntProperty(property, &value);
      return value;
    };
    return {
        .used_bytes = total(Properties::kTotalSstFilesSize) + total(Properties::kTotalBlobFileSize),
        .free_bytes = FreeBytes(),
        .memory_bytes = total(Properties::kSizeAllMemTables),
        .pending_compaction_bytes = total(Properties::kEstimatePendingCompactionBytes)};
  }

 private:
  // Deleting a map must work on a full disk, and writes only to the catalog and the log.
  static bool MayUseReserve(const Write& write) {
    const ParsedKey key(write.key);
    return write.action != Write::Action::kPut || key.kind == Kind::kHead ||
           key.kind == Kind::kChangeId || key.kind == Kind::kDebris || key.kind == Kind::kSweep;
  }

  std::uint64_t FreeBytes() const {
    std::uint64_t free = 0;
    db_->GetEnv()->GetFreeSpace(db_->GetName(), &free);
    return free;
  }

  absl::Status CheckRoom() const {
    const std::uint64_t free = FreeBytes();
    if (free >= reserve_bytes_) return absl::OkStatus();
    return ResourceExhausted(
        "the disk is full: {} MiB are free, and the server keeps {} in reserve", free >> 20,
        reserve_bytes_ >> 20);
  }

  static std::array<std::string, 2> RangeOfMap(std::string_view key) {
    const MapId map = ParsedKey(key).map;
    return {EncodeNumber(map.value), EncodeNumber(map.value + 1)};
  }

  rocksdb::Status Add(const Write& write, rocksdb::WriteBatch& batch) const {
    if (write.action == Write::Action::kDelete) {
      return batch.Delete(families_.Of(write.key), write.key);
    }
    if (write.action == Write::Action::kEraseMap) {
      const auto [begin, end] = RangeOfMap(write.key);
      const rocksdb::Status status = batch.DeleteRange(families_.small, begin, end);
      return status.ok() ? batch.DeleteRange(families_.large, begin, end) : status;
    }
    const std::string version = EncodeNumber(write.version);
    const rocksdb::Slice key(write.key);
    const std::array<rocksdb::Slice, 2> value{version, write.value};
    return batch.Put(families_.Of(write.key), {&key, 1}, {value.data(), value.size()});
  }

  // Asks for an erased map's space back now. Compaction would find it only after more writes.
  void DropErasedFiles(std::span<const Write> writes) {
    for (const Write& write : writes) {
      if (write.action != Write::Action::kEraseMap) continue;
      const auto [begin, end] = RangeOfMap(write.key);
      const rocksdb::Slice from(begin);
      const rocksdb::Slice to(end);
      rocksdb::FlushOptions without_waiting;
      without_waiting.wait = false;
      without_waiting.allow_write_stall = true;
      for (rocksdb::ColumnFamilyHandle* family : {families_.small, families_.large}) {
        db_->Flush(without_waiting, family);
        db_->SuggestCompactRange(family, &from, &to);
      }
    }
  }

  std::unique_ptr<DataFolder> folder_;
  std::unique_ptr<rocksdb::DB> db_;
  Families families_;
  RocksReader latest_;
  std::uint64_t reserve_bytes_;
  bool failed_ = false;
};

std::vector<rocksdb::ColumnFamilyDescriptor> DescribeFamilies() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(32 << 20);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::ColumnFamilyOptions small;
  small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  small.write_buffer_size = 8 << 20;
  small.compression = rocksdb::kLZ4Compression;

  // JPEG and descriptors do not compress, and blob files spare them most compactions.
  rocksdb::ColumnFamilyOptions large = small;
  large.write_buffer_size = 32 << 20;
  large.enable_blob_files = true;
  large.min_blob_size = 1024;
  large.enable_blob_garbage_collection = true;
  large.blob_garbage_collection_force_threshold = 0.5;
  return {{rocksdb::kDefaultColumnFamilyName, small}, {"large", large}};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Records>> OpenRocksRecords(const std::filesystem::path& path,
                                                          const RocksOptions& settings) {
  ASSIGN_OR_RETURN(auto folder, DataFolder::Claim(path, /*create=*/!settings.read_only));
  rocksdb::DBOptions options;
  options.create_if_missing = options.create_missing_column_families = folder->is_new();
  options.max_total_wal_size = 64 << 20;  // Bounds the replay after a crash.
  options.max_open_files = 256;
  options.keep_log_file_num = 2;
  options.max_log_file_size = 1 << 20;
  options.stats_dump_period_sec = 0;
  options.allow_fallocate = false;
  if (settings.env != nullptr) options.env = settings.env;

  rocksdb::DB* db = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const std::string database = folder->database();
  const rocksdb::Status opened =
      settings.read_only
          ? rocksdb::DB::OpenForReadOnly(options, database, DescribeFamilies(), &handles, &db)
          : rocksdb::DB::Open(options, database, DescribeFamilies(), &handles, &db);
  RETURN_IF_ERROR(WithContext(Translate(opened), "cannot open " + database));

  const absl::Status recorded = folder->is_new() ? folder->RecordFormat() : absl::OkStatus();
  auto records = std::make_unique<RocksRecords>(
      std::move(folder), db, Families{handles[0], handles[1]}, settings.reserve_bytes);
  RETURN_IF_ERROR(recorded);
  return records;
}

}  // namespace wayfix
