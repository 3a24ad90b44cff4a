#include "server/store/sync_mark.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include <fmt/chrono.h>

#include "common/digest.h"
#include "common/files.h"
#include "common/status.h"
#include "server/store/keys.h"

namespace wayfix {
namespace {

constexpr const char* kMarkFile = "SYNCED";

// Two slots in different disk blocks take turns, so a power cut can tear only one. They are
// overwritten in place, which needs no free space.
constexpr std::size_t kSlotDistance = 4096;
constexpr std::size_t kStampBytes = 16;

std::string EncodeSlot(const WriteStamp& stamp) {
  return stamp.Encode() + Digest::Of(stamp.Encode()).Bytes();
}

struct Slot {
  int index = 0;
  WriteStamp stamp;
};

absl::StatusOr<Slot> ReadLatestSlot(const std::filesystem::path& file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  std::optional<Slot> latest;
  for (const int index : {0, 1}) {
    const std::string_view slot =
        std::string_view(bytes).substr(std::min(index * kSlotDistance, bytes.size()));
    const WriteStamp stamp = WriteStamp::Decode(slot.substr(0, kStampBytes));
    if (slot.starts_with(EncodeSlot(stamp)) && (!latest || stamp.number > latest->stamp.number)) {
      latest = Slot{index, stamp};
    }
  }
  if (!latest) return DataLoss("{} is damaged", file.string());
  return *latest;
}

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  return absl::ErrnoToStatus(error, "cannot sync " + folder.string());
}

}  // namespace

WriteStamp WriteStamp::Decode(std::string_view bytes) {
  if (bytes.size() != kStampBytes) return {};
  return {DecodeNumber(bytes), DecodeNumber(bytes.substr(sizeof number))};
}

std::string WriteStamp::Encode() const { return EncodeNumber(number) + EncodeNumber(unix_seconds); }

WriteStamp WriteStamp::Next() const {
  return {number + 1, static_cast<std::uint64_t>(std::time(nullptr))};
}

std::string WriteStamp::Describe() const {
  if (number == 0) return "write 0";
  return fmt::format("write {}, of {:%F %T} UTC", number,
                     fmt::gmtime(static_cast<std::time_t>(unix_seconds)));
}

absl::StatusOr<std::optional<WriteStamp>> SyncMark::Read(const std::filesystem::path& folder) {
  const absl::StatusOr<Slot> latest = ReadLatestSlot(folder / kMarkFile);
  if (absl::IsNotFound(latest.status())) return std::nullopt;
  RETURN_IF_ERROR(latest.status());
  return latest->stamp;
}

absl::StatusOr<std::unique_ptr<SyncMark>> SyncMark::Open(const std::filesystem::path& folder,
                                                         bool is_new) {
  const std::filesystem::path file = folder / kMarkFile;
  if (is_new || absl::IsNotFound(ReadLatestSlot(file).status())) {
    std::string slot = EncodeSlot({});
    slot.resize(kSlotDistance);
    RETURN_IF_ERROR(WriteFile(file, slot + slot, {.sync = true}));
    RETURN_IF_ERROR(SyncFolder(folder));
  }
  ASSIGN_OR_RETURN(const Slot latest, ReadLatestSlot(file));
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot write " + file.string());
  // The other slot goes first, since it may be torn already.
  return std::unique_ptr<SyncMark>(new SyncMark(descriptor, 1 - latest.index));
}

SyncMark::~SyncMark() { close(descriptor_); }

absl::Status SyncMark::Advance(const WriteStamp& synced) {
  const std::string slot = EncodeSlot(synced);
  const auto offset = static_cast<off_t>(next_slot_ * kSlotDistance);
  if (pwrite(descriptor_, slot.data(), slot.size(), offset) != std::ssize(slot) ||
      fdatasync(descriptor_) != 0) {
    return absl::ErrnoToStatus(errno, fmt::format("cannot write {}", kMarkFile));
  }
  next_slot_ = 1 - next_slot_;
  return absl::OkStatus();
}

}  // namespace wayfix
