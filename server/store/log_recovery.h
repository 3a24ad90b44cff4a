#pragma once

#include <memory>
#include <string>

#include "server/store/data_folder.h"
#include "server/store/rocks_database.h"

namespace wayfix {

// False if no more was done than to begin making the database.
bool WasEverWritten(const DataFolder& folder);

// Opens a folder's database for reading, and touches no file. DataLoss if a write that was synced
// is missing from it. A tail that was never synced may be torn in any way.
absl::StatusOr<std::shared_ptr<RocksDatabase>> OpenVerified(const DataFolder& folder,
                                                            rocksdb::Env& env);

// The same, but a damaged log is read as far as it is whole.
absl::StatusOr<std::shared_ptr<RocksDatabase>> OpenWholePart(const DataFolder& folder,
                                                             rocksdb::Env& env);

}  // namespace wayfix
