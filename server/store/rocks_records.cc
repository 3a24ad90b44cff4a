#include "server/store/rocks_records.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "common/status.h"
#include "server/log/log.h"
#include "server/store/change_set.h"
#include "server/store/log_recovery.h"
#include "server/store/space_reclaimer.h"

namespace wayfix {
namespace {

using Properties = rocksdb::DB::Properties;

// A stored value is its version, then its content.
constexpr std::size_t kVersionBytes = sizeof(Version);

std::string KeyAfterPrefix(std::string_view prefix) {
  std::string end(prefix);
  while (end.back() == '\xff') end.pop_back();
  ++end.back();
  return end;
}

class RocksReader : public RecordReader {
 public:
  RocksReader(std::shared_ptr<RocksDatabase> database, bool snapshot)
      : database_(std::move(database)) {
    if (snapshot) options_.snapshot = database_->db().GetSnapshot();
  }
  ~RocksReader() override {
    if (options_.snapshot != nullptr) database_->db().ReleaseSnapshot(options_.snapshot);
  }

  absl::StatusOr<Record> Get(std::string_view key) const override {
    rocksdb::PinnableSlice stored;
    const rocksdb::Status status =
        database_->db().Get(options_, database_->FamilyOf(key), key, &stored);
    if (status.IsNotFound()) return Record{};
    if (!status.ok()) return WithContext(FromRocks(status), DescribeKey(key));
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
    const std::unique_ptr<rocksdb::Iterator> cursor(
        database_->db().NewIterator(options, database_->FamilyOf(prefix)));
    for (cursor->Seek(std::max(prefix, from)); cursor->Valid(); cursor->Next()) {
      const std::string_view key = cursor->key().ToStringView();
      const std::string_view bytes = cursor->value().ToStringView();
      if (bytes.size() < kVersionBytes) return DataLoss("{} has no version", DescribeKey(key));
      ASSIGN_OR_RETURN(const bool more,
                       visit(key, DecodeNumber(bytes), bytes.substr(kVersionBytes)));
      if (!more) break;
    }
    return FromRocks(cursor->status());
  }

 private:
  std::shared_ptr<RocksDatabase> database_;
  rocksdb::ReadOptions options_;
};

rocksdb::Status AddTo(rocksdb::WriteBatch& batch, const Write& write,
                      const RocksDatabase& database) {
  if (write.action == Write::Action::kDelete) {
    return batch.Delete(database.FamilyOf(write.key), write.key);
  }
  if (write.action == Write::Action::kEraseMap) {
    const MapId map = ParsedKey(write.key).map;
    const std::string begin = EncodeNumber(map.value);
    const std::string end = EncodeNumber(map.value + 1);
    const rocksdb::Status status = batch.DeleteRange(database.small(), begin, end);
    return status.ok() ? batch.DeleteRange(database.large(), begin, end) : status;
  }
  const std::string version = EncodeNumber(write.version);
  const rocksdb::Slice key(write.key);
  const std::array<rocksdb::Slice, 2> value{version, write.value};
  return batch.Put(database.FamilyOf(write.key), {&key, 1}, {value.data(), value.size()});
}

// It begins with a database that is open for reading, which needs no room on the disk, and reopens
// it for writing as soon as there is some.
class RocksRecords : public Records {
 public:
  // `database` is null for a new folder.
  RocksRecords(std::unique_ptr<DataFolder> folder, std::shared_ptr<RocksDatabase> database,
               rocksdb::Env& env, const RocksOptions& settings)
      : folder_(std::move(folder)),
        env_(env),
        read_only_(settings.read_only),
        room_(folder_->path(), env, settings.reserve_bytes),
        database_(std::move(database)) {}

  // Leaves nothing in the log, if there is room. Otherwise the next start replays it.
  ~RocksRecords() override {
    if (!mark_) return;
    reclaimer_.reset();
    if (room_.MakeRoom(database_->Total(Properties::kCurSizeAllMemTables)).ok() &&
        database_->Flush().ok()) {
      AdvanceMark();
    }
    room_.RefillSpare();
  }

  absl::Status OpenForWriting() {
    if (read_only_) return FailedPrecondition("the data folder is open only for reading");
    RETURN_IF_ERROR(room_.MakeRoom(0));
    RocksDatabase::OpenOptions options{.env = &env_, .writable = true, .create = !database_};
    // Whatever follows a gap must go, since its numbers will be given out again.
    options.keep_log = database_ && !database_->reach().gap &&
                       !room_.MakeRoom(database_->Total(Properties::kCurSizeAllMemTables)).ok();
    ASSIGN_OR_RETURN(auto writable, RocksDatabase::Open(folder_->database(), options));
    // The format comes last: until it is there, a folder that was never written is begun again.
    ASSIGN_OR_RETURN(auto mark, SyncMark::Open(folder_->path(), options.create));
    RETURN_IF_ERROR(folder_->RecordFormat());
    mark_ = std::move(mark);
    room_.RefillSpare();
    reclaimer_ = std::make_unique<SpaceReclaimer>(*writable, room_);
    const std::lock_guard lock(mutex_);
    database_ = std::move(writable);
    return absl::OkStatus();
  }

  absl::StatusOr<Record> Get(std::string_view key) const override {
    return RocksReader(Current(), /*snapshot=*/false).Get(key);
  }

  absl::Status Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    return RocksReader(Current(), /*snapshot=*/false).Scan(prefix, from, visit);
  }

  std::unique_ptr<const RecordReader> Snapshot() const override {
    return std::make_unique<RocksReader>(Current(), /*snapshot=*/true);
  }

  absl::Status Apply(std::span<const Write> writes, bool sync) override {
    std::uint64_t bytes = 0;
    for (const Write& write : writes) bytes += write.key.size() + write.value.size();
    RETURN_IF_ERROR(std::ranges::all_of(writes, MayUseReserve) ? room_.MakeRoom(bytes)
                                                               : room_.CheckAboveReserve(bytes));
    if (!mark_) RETURN_IF_ERROR(OpenForWriting());

    rocksdb::WriteBatch batch;
    for (const Write& write : writes) RETURN_IF_ERROR(FromRocks(AddTo(batch, write, *database_)));
    RETURN_IF_ERROR(database_->Write(batch, sync));
    if (sync) AdvanceMark();
    NoteDeletions(writes);
    return absl::OkStatus();
  }

  DiskUsage usage() const override {
    const std::shared_ptr<RocksDatabase> database = Current();
    return {
        .used_bytes = database->Total(Properties::kTotalSstFilesSize) +
                      database->Total(Properties::kTotalBlobFileSize),
        .free_bytes = room_.free_bytes(),
        .memory_bytes = database->Total(Properties::kSizeAllMemTables),
        .pending_compaction_bytes = database->Total(Properties::kEstimatePendingCompactionBytes)};
  }

 private:
  std::shared_ptr<RocksDatabase> Current() const {
    const std::lock_guard lock(mutex_);
    return database_;
  }

  // The write is durable whatever happens here, so it is not refused.
  void AdvanceMark() {
    if (const absl::Status status = mark_->Advance(database_->reach().whole); !status.ok()) {
      Log(Severity::kWarning, "sync not marked", {{"error", MessageOf(status)}});
    }
  }

  // The few landmarks that learning forgets are left to RocksDB's own compactions.
  void NoteDeletions(std::span<const Write> writes) {
    for (const Write& write : writes) {
      if (write.action == Write::Action::kEraseMap) {
        reclaimer_->NoteDeletion(database_->small());
        reclaimer_->NoteDeletion(database_->large());
      } else if (write.action == Write::Action::kDelete &&
                 (write.is_removal || ParsedKey(write.key).kind == Kind::kBlob)) {
        reclaimer_->NoteDeletion(database_->large());
      }
    }
  }

  const std::unique_ptr<DataFolder> folder_;
  rocksdb::Env& env_;
  const bool read_only_;
  DiskRoom room_;
  mutable std::mutex mutex_;  // Only the thread that writes replaces the database.
  std::shared_ptr<RocksDatabase> database_;
  // Both exist once the database is open for writing.
  std::unique_ptr<SyncMark> mark_;
  std::unique_ptr<SpaceReclaimer> reclaimer_;
};

absl::Status WithRemedy(const absl::Status& status, const std::filesystem::path& path) {
  if (!absl::IsDataLoss(status)) return status;
  return DataLoss(
      "{}. Nothing was changed. To copy what is whole into a new folder, run\n"
      "  wayfix-server salvage --data {} NEW_FOLDER",
      MessageOf(status), path.string());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Records>> OpenRocksRecords(const std::filesystem::path& path,
                                                          const RocksOptions& settings) {
  rocksdb::Env& env = settings.env != nullptr ? *settings.env : *rocksdb::Env::Default();
  ASSIGN_OR_RETURN(auto folder, DataFolder::Claim(path, /*create=*/!settings.read_only));
  const bool is_empty = folder->is_new() && !WasEverWritten(*folder);
  std::shared_ptr<RocksDatabase> database;
  if (!is_empty) {
    auto verified = OpenVerified(*folder, env);
    RETURN_IF_ERROR(settings.read_only ? verified.status() : WithRemedy(verified.status(), path));
    database = *std::move(verified);
  }
  auto records =
      std::make_unique<RocksRecords>(std::move(folder), std::move(database), env, settings);
  if (settings.read_only) return records;
  const absl::Status opened = records->OpenForWriting();
  if (is_empty || !absl::IsResourceExhausted(opened)) RETURN_IF_ERROR(opened);
  if (!opened.ok()) Log(Severity::kWarning, "no room to write", {{"error", MessageOf(opened)}});
  return records;
}

absl::StatusOr<std::unique_ptr<Records>> OpenDamagedRocksRecords(
    const std::filesystem::path& path) {
  rocksdb::Env& env = *rocksdb::Env::Default();
  ASSIGN_OR_RETURN(auto folder, DataFolder::Claim(path, /*create=*/false));
  ASSIGN_OR_RETURN(auto database, OpenWholePart(*folder, env));
  return std::make_unique<RocksRecords>(std::move(folder), std::move(database), env,
                                        RocksOptions{.read_only = true});
}

}  // namespace wayfix
