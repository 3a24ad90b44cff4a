#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>

#include <absl/status/status.h>

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace wayfix {

// Rations the free space of a data folder's disk. Freeing space takes some space first, so the file
// SPARE holds a little where other programs cannot take it. Thread-safe.
class DiskRoom {
 public:
  DiskRoom(std::filesystem::path folder, rocksdb::Env& env, std::uint64_t reserve_bytes);

  std::uint64_t free_bytes() const;

  // For writes that add data. ResourceExhausted below the reserve.
  absl::Status CheckAboveReserve(std::uint64_t bytes) const;

  // For work that frees space, or that a start needs: gives up the spare file if room is short.
  // ResourceExhausted if even that leaves too little.
  absl::Status MakeRoom(std::uint64_t bytes);

  // Grows the spare file towards its full size, as far as there is room.
  void RefillSpare();

 private:
  const std::filesystem::path folder_;
  rocksdb::Env& env_;
  const std::uint64_t reserve_bytes_;
  mutable std::mutex mutex_;
  std::uint64_t spare_bytes_ = 0;
};

}  // namespace wayfix
