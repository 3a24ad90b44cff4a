#include "server/store/log_recovery.h"

#include <algorithm>
#include <vector>

#include "common/status.h"

namespace wayfix {
namespace {

using Mode = rocksdb::WALRecoveryMode;

absl::StatusOr<bool> HasLog(const DataFolder& folder, rocksdb::Env& env) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(FromRocks(env.GetChildren(folder.database(), &names)));
  return std::ranges::any_of(names, [](const std::string& name) { return name.ends_with(".log"); });
}

// Releases that did not number their writes left no mark. They always left a log, though, and
// damage shows in it anywhere but at its end.
absl::StatusOr<std::shared_ptr<RocksDatabase>> OpenUnmarked(const DataFolder& folder,
                                                            rocksdb::Env& env) {
  ASSIGN_OR_RETURN(
      auto database,
      RocksDatabase::Open(folder.database(),
                          {.env = &env, .recovery = Mode::kTolerateCorruptedTailRecords}));
  if (database->reach().whole.number > 0 || database->reach().gap) {
    return DataLoss("the file SYNCED is missing from {}, so its log cannot be verified",
                    folder.path().string());
  }
  ASSIGN_OR_RETURN(const bool has_log, HasLog(folder, env));
  if (!has_log) return DataLoss("the log ({}/*.log) is missing", folder.database().string());
  return database;
}

}  // namespace

bool WasEverWritten(const DataFolder& folder) {
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(folder.database(), missing)) {
    const std::filesystem::path extension = file.path().extension();
    if ((extension == ".sst" || extension == ".log") && file.file_size(missing) > 0) return true;
  }
  return false;
}

absl::StatusOr<std::shared_ptr<RocksDatabase>> OpenVerified(const DataFolder& folder,
                                                            rocksdb::Env& env) {
  ASSIGN_OR_RETURN(const std::optional<WriteStamp> mark, SyncMark::Read(folder.path()));
  if (!mark) return OpenUnmarked(folder, env);
  ASSIGN_OR_RETURN(auto database, RocksDatabase::Open(folder.database(), {.env = &env}));
  const RocksDatabase::Reach& reach = database->reach();
  // RocksDB syncs the log before it flushes any of it.
  const WriteStamp synced = std::ranges::max(*mark, reach.flushed, {}, &WriteStamp::number);
  if (reach.whole.number >= synced.number) return database;
  return DataLoss(
      "the log ({}/*.log) is damaged, cut short or missing: it is whole up to {}, but was synced "
      "up "
      "to {}",
      folder.database().string(), reach.whole.Describe(), synced.Describe());
}

absl::StatusOr<std::shared_ptr<RocksDatabase>> OpenWholePart(const DataFolder& folder,
                                                             rocksdb::Env& env) {
  auto database = RocksDatabase::Open(folder.database(), {.env = &env});
  if (!absl::IsDataLoss(database.status())) return database;
  // RocksDB refuses to stop at damage that one column family's table files are already past.
  return RocksDatabase::Open(folder.database(),
                             {.env = &env, .recovery = Mode::kSkipAnyCorruptedRecords});
}

}  // namespace wayfix
