// A log that was cut or removed looks like a short one. So every write is numbered, and a file
// outside RocksDB holds the number of the last one that was synced.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace wayfix {

struct WriteStamp {
  std::uint64_t number = 0;  // Counts from 1, without gaps.
  std::uint64_t unix_seconds = 0;

  static WriteStamp Decode(std::string_view bytes);
  std::string Encode() const;
  WriteStamp Next() const;
  // For messages: "write 12, of 2025-03-01 09:30:00 UTC".
  std::string Describe() const;
};

// The file SYNCED of a data folder. For one thread at a time.
class SyncMark {
 public:
  // Empty if the folder has no mark. DataLoss if it is damaged.
  static absl::StatusOr<std::optional<WriteStamp>> Read(const std::filesystem::path& folder);

  // Makes the file if it is missing, or if the database `is_new` and any mark is another's.
  static absl::StatusOr<std::unique_ptr<SyncMark>> Open(const std::filesystem::path& folder,
                                                        bool is_new);

  SyncMark(const SyncMark&) = delete;
  SyncMark& operator=(const SyncMark&) = delete;
  ~SyncMark();

  // Call it once the write is synced, and before it is reported.
  absl::Status Advance(const WriteStamp& synced);

 private:
  SyncMark(int descriptor, int next_slot) : descriptor_(descriptor), next_slot_(next_slot) {}

  int descriptor_;
  int next_slot_;
};

}  // namespace wayfix
