#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "server/store/records.h"

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace wayfix {

struct RocksOptions {
  // Writes are refused below this much free space, which compaction needs to make room again.
  std::uint64_t reserve_bytes = std::uint64_t{256} << 20;
  bool read_only = false;
  rocksdb::Env* env = nullptr;  // For tests that break the file system.
};

// Opens a data folder, making it if it is missing. FailedPrecondition, with nothing touched, if it
// is in use or has a newer format. DataLoss, with nothing touched, if a write that was synced is
// missing. With no room on the disk it opens all the same, and refuses writes until there is some.
absl::StatusOr<std::unique_ptr<Records>> OpenRocksRecords(const std::filesystem::path& path,
                                                          const RocksOptions& settings = {});

// Opens a data folder for reading, with its log as far as that is whole.
absl::StatusOr<std::unique_ptr<Records>> OpenDamagedRocksRecords(const std::filesystem::path& path);

}  // namespace wayfix
