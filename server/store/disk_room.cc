#include "server/store/disk_room.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include <rocksdb/env.h>

#include "common/status.h"

namespace wayfix {
namespace {

constexpr const char* kSpareFile = "SPARE";
// Enough to flush full write buffers of both column families, with the margin.
constexpr std::uint64_t kSpareBytes = 16 << 20;
// For what RocksDB writes beside the records: its manifest, options and indexes.
constexpr std::uint64_t kMarginBytes = 1 << 20;

}  // namespace

DiskRoom::DiskRoom(std::filesystem::path folder, rocksdb::Env& env, std::uint64_t reserve_bytes)
    : folder_(std::move(folder)), env_(env), reserve_bytes_(reserve_bytes) {
  std::error_code missing;
  const std::uint64_t size = std::filesystem::file_size(folder_ / kSpareFile, missing);
  if (!missing) spare_bytes_ = std::min(size, kSpareBytes);
}

std::uint64_t DiskRoom::free_bytes() const {
  std::uint64_t free = 0;
  env_.GetFreeSpace(folder_, &free);
  return free;
}

absl::Status DiskRoom::CheckAboveReserve(std::uint64_t bytes) const {
  const std::lock_guard lock(mutex_);
  // However small the reserve, what is accepted can be flushed, and the spare file refilled.
  const std::uint64_t kept =
      std::max(reserve_bytes_, kSpareBytes + bytes) + (kSpareBytes - spare_bytes_);
  const std::uint64_t free = free_bytes();
  if (free >= kept) return absl::OkStatus();
  return ResourceExhausted("the disk is full: {} MiB are free, and the server keeps {} in reserve",
                           free >> 20, kept >> 20);
}

absl::Status DiskRoom::MakeRoom(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t needed = bytes + kMarginBytes;
  if (free_bytes() < needed && unlink((folder_ / kSpareFile).c_str()) == 0) spare_bytes_ = 0;
  const std::uint64_t free = free_bytes();
  if (free >= needed) return absl::OkStatus();
  return ResourceExhausted("the disk is full: {} KiB are free, and even making room needs {}",
                           free >> 10, needed >> 10);
}

void DiskRoom::RefillSpare() {
  constexpr std::uint64_t kLeftFreeBytes = 4 * kMarginBytes;  // For a removal that is under way.
  const std::lock_guard lock(mutex_);
  if (spare_bytes_ == kSpareBytes) return;
  const std::uint64_t free = free_bytes();
  if (free <= kLeftFreeBytes) return;
  const std::uint64_t size = std::min(kSpareBytes, spare_bytes_ + free - kLeftFreeBytes);
  const int descriptor = open((folder_ / kSpareFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return;
  if (posix_fallocate(descriptor, 0, static_cast<off_t>(size)) == 0) spare_bytes_ = size;
  close(descriptor);
}

}  // namespace wayfix
