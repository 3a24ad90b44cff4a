#include "server/store/space_reclaimer.h"

#include <algorithm>
#include <chrono>
#include <span>

#include "common/sleep.h"
#include "common/status.h"
#include "server/log/log.h"

namespace wayfix {
namespace {

using namespace std::chrono_literals;
using Properties = rocksdb::DB::Properties;

constexpr auto kRoundInterval = 2s;
constexpr auto kPauseAfterFailure = 20s;
// Blob files are rewritten once this share of them is garbage. That copies at most four bytes for
// each one freed.
constexpr double kGarbageShare = 0.2;
constexpr std::uint64_t kLeastGarbageBytes = 1 << 20;
// Other compactions wait meanwhile, so one round copies no more than this, or one file.
constexpr std::uint64_t kMostCopiedBytes = 256 << 20;

// RocksDB can rewrite only the oldest blob files. Returns the most of them that are worth it.
std::size_t CountWorthRewriting(std::span<const rocksdb::BlobMetaData> oldest_first) {
  std::size_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t garbage = 0;
  for (std::size_t i = 0; i < oldest_first.size(); ++i) {
    total += oldest_first[i].total_blob_bytes;
    garbage += oldest_first[i].garbage_blob_bytes;
    if (oldest_first[i].garbage_blob_bytes > 0 && garbage >= kLeastGarbageBytes &&
        garbage >= kGarbageShare * total) {
      count = i + 1;
    }
  }
  return count;
}

std::uint64_t LiveBytes(const rocksdb::BlobMetaData& file) {
  return file.total_blob_bytes - file.garbage_blob_bytes;
}

bool MayHoldDeletions(const RocksDatabase& database) {
  rocksdb::TablePropertiesCollection tables;
  database.db().GetPropertiesOfAllTables(database.large(), &tables);
  return database.Total(Properties::kNumEntriesActiveMemTable) > 0 ||
         std::ranges::any_of(tables, [](const auto& table) {
           return table.second->num_deletions + table.second->num_range_deletions > 0;
         });
}

}  // namespace

SpaceReclaimer::SpaceReclaimer(RocksDatabase& database, DiskRoom& room)
    : database_(database),
      room_(room),
      // The last run may have ended between a deletion and its round.
      large_deletion_(MayHoldDeletions(database) ? database.db().GetLatestSequenceNumber() : 0),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

std::atomic<std::uint64_t>& SpaceReclaimer::LastDeletion(rocksdb::ColumnFamilyHandle* family) {
  return family == database_.large() ? large_deletion_ : small_deletion_;
}

void SpaceReclaimer::NoteDeletion(rocksdb::ColumnFamilyHandle* family) {
  LastDeletion(family) = database_.db().GetLatestSequenceNumber();
}

void SpaceReclaimer::Run(const std::stop_token& stop) {
  const std::stop_callback cancel(stop, [this] { stopping_ = true; });
  std::chrono::steady_clock::duration pause = kRoundInterval;
  while (SleepFor(pause, stop)) {
    const auto start = std::chrono::steady_clock::now();
    absl::Status status = DropDeleted(database_.large());
    status.Update(DropDeleted(database_.small()));
    status.Update(RewriteBlobFiles());
    room_.RefillSpare();
    // It leaves the disk to others for at least half of the time.
    pause = std::max<decltype(pause)>(kRoundInterval, std::chrono::steady_clock::now() - start);
    if (status.ok() || stop.stop_requested()) continue;
    Log(Severity::kWarning, "upkeep failed",
        {{"chore", "taking back space"}, {"error", MessageOf(status)}});
    pause += kPauseAfterFailure;
  }
}

// This copies keys and no blobs. A blob file goes when the last key that refers to it does.
absl::Status SpaceReclaimer::DropDeleted(rocksdb::ColumnFamilyHandle* family) {
  std::uint64_t deletion = LastDeletion(family);
  if (deletion == 0) return absl::OkStatus();
  std::uint64_t oldest_snapshot = 0;
  database_.db().GetIntProperty(Properties::kOldestSnapshotSequence, &oldest_snapshot);
  RETURN_IF_ERROR(Compact(family, /*share_of_blob_files=*/0));
  // What an older snapshot can still read, as during an export, is left for a later round.
  if (oldest_snapshot == 0 || oldest_snapshot >= deletion) {
    LastDeletion(family).compare_exchange_strong(deletion, 0);
  }
  return absl::OkStatus();
}

absl::Status SpaceReclaimer::RewriteBlobFiles() {
  rocksdb::ColumnFamilyMetaData family;
  database_.db().GetColumnFamilyMetaData(database_.large(), &family);
  std::vector<rocksdb::BlobMetaData>& files = family.blob_files;
  std::ranges::sort(files, {}, &rocksdb::BlobMetaData::blob_file_number);
  const std::size_t worthwhile = CountWorthRewriting(files);
  if (worthwhile == 0) return absl::OkStatus();

  // With all keys in one level, the rewriting is one compaction, whose size is known.
  RETURN_IF_ERROR(Compact(database_.large(), /*share_of_blob_files=*/0));
  std::uint64_t copied = LiveBytes(files[0]);
  RETURN_IF_ERROR(room_.MakeRoom(copied + family.size));
  const std::uint64_t budget = std::min(kMostCopiedBytes, room_.free_bytes() / 2);
  std::size_t count = 1;
  while (count < worthwhile && (copied += LiveBytes(files[count])) <= budget) ++count;
  // RocksDB rounds the number of files down.
  return Compact(database_.large(), std::min(1.0, (count + 0.5) / files.size()));
}

absl::Status SpaceReclaimer::Compact(rocksdb::ColumnFamilyHandle* family,
                                     double share_of_blob_files) {
  RETURN_IF_ERROR(room_.MakeRoom(database_.Total(Properties::kCurSizeAllMemTables)));
  RETURN_IF_ERROR(database_.Flush());
  // The keys that remain may take less room than all do now, so it is tried in any case.
  std::uint64_t table_bytes = 0;
  database_.db().GetIntProperty(family, Properties::kLiveSstFilesSize, &table_bytes);
  room_.MakeRoom(table_bytes).IgnoreError();

  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.canceled = &stopping_;
  if (share_of_blob_files > 0) {
    options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
    options.blob_garbage_collection_age_cutoff = share_of_blob_files;
  }
  return database_.Compact(options, family);
}

}  // namespace wayfix
