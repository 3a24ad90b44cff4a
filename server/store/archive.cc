#include "server/store/archive.h"

#include <algorithm>
#include <array>
#include <utility>

#include "server/store/codec.h"
#include "server/store/data_folder.h"

namespace wayfix {
namespace {

constexpr std::string_view kMagic = "wayfix map\n";
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::size_t kPieceBytes = 1 << 20;
constexpr std::size_t kMaxEntryBytes = kMaxArchivedRecordBytes + 64;  // With its key.

// The user's data and the models, in key order. Guards and the log's own records stay behind.
constexpr std::array kArchivedKinds = {
    Kind::kBlobEntry, Kind::kLayout,       Kind::kModels, Kind::kLooks,
    Kind::kBlob,      Kind::kLastLandmark, Kind::kGrid,   Kind::kLandmark,
    Kind::kNamed,     Kind::kPlace,        Kind::kPass,   Kind::kRetired,
    Kind::kShard,     Kind::kThumbnail,    Kind::kView,   Kind::kHome};
static_assert(std::ranges::is_sorted(kArchivedKinds));

std::size_t TailBytes(Kind kind) {
  switch (kind) {
    case Kind::kLayout:
    case Kind::kModels:
    case Kind::kLastLandmark:
    case Kind::kGrid:
      return 0;
    case Kind::kBlob:
    case Kind::kBlobEntry:
    case Kind::kLandmark:
      return 16;
    default:
      return 8;
  }
}

Digest Chain(const Digest& before, std::string_view entry) {
  return Digest::Of(before.Bytes() + Digest::Of(entry).Bytes());
}

class ArchiveWriter {
 public:
  explicit ArchiveWriter(const std::function<absl::Status(std::string_view)>& send) : send_(send) {}

  absl::Status Add(const storage::ArchiveEntry& entry) {
    const std::string bytes = entry.SerializeAsString();
    digest_ = Chain(digest_, bytes);
    unsent_.append(EncodeNumber(bytes.size())).append(bytes);
    return SendDownTo(kPieceBytes);
  }

  absl::Status Finish() {
    storage::ArchiveEntry last;
    last.set_digest(digest_.Bytes());
    RETURN_IF_ERROR(Add(last));
    return SendDownTo(0);
  }

 private:
  absl::Status SendDownTo(std::size_t bytes_left) {
    std::string_view rest = unsent_;
    while (rest.size() > bytes_left) {
      const std::string_view piece = rest.substr(0, kPieceBytes);
      RETURN_IF_ERROR(send_(piece));
      rest.remove_prefix(piece.size());
    }
    unsent_.erase(0, unsent_.size() - rest.size());
    return absl::OkStatus();
  }

  const std::function<absl::Status(std::string_view)>& send_;
  std::string unsent_{kMagic};
  Digest digest_;
};

}  // namespace

absl::Status WriteArchive(const RecordReader& records, MapId map,
                          const std::function<absl::Status(std::string_view)>& send) {
  ArchiveWriter writer(send);
  storage::ArchiveEntry entry;
  entry.set_format(kStorageFormat);
  RETURN_IF_ERROR(writer.Add(entry));
  const auto add = [&](std::string_view key, Version,
                       std::string_view value) -> absl::StatusOr<bool> {
    key.remove_prefix(sizeof map.value);
    entry.mutable_record()->set_key(key.data(), key.size());
    entry.mutable_record()->set_value(value.data(), value.size());
    RETURN_IF_ERROR(writer.Add(entry));
    return true;
  };
  for (const Kind kind : kArchivedKinds) RETURN_IF_ERROR(records.Scan(Key(map, kind), {}, add));
  return writer.Finish();
}

ArchiveReader::ArchiveReader(Store store, MapId draft) : store_(store), piece_(draft) {}

absl::Status ArchiveReader::Feed(std::string_view bytes) {
  unread_.append(bytes);
  std::string_view rest = unread_;
  if (expecting_ == Expecting::kMagic) {
    if (!kMagic.starts_with(rest.substr(0, kMagic.size()))) {
      return InvalidArgument("the file is not a Wayfix map archive");
    }
    if (rest.size() < kMagic.size()) return absl::OkStatus();
    rest.remove_prefix(kMagic.size());
    expecting_ = Expecting::kFormat;
  }
  while (expecting_ != Expecting::kNothing && rest.size() >= kLengthBytes) {
    const std::uint64_t length = DecodeNumber(rest);
    if (length > kMaxEntryBytes) {
      return InvalidArgument("the archive is damaged: an entry claims {} bytes", length);
    }
    if (rest.size() < kLengthBytes + length) break;
    RETURN_IF_ERROR(ReadEntry(rest.substr(kLengthBytes, length)));
    rest.remove_prefix(kLengthBytes + length);
  }
  if (expecting_ == Expecting::kNothing && !rest.empty()) {
    return InvalidArgument("the archive is damaged: it goes on after its end");
  }
  unread_.erase(0, unread_.size() - rest.size());
  return absl::OkStatus();
}

absl::Status ArchiveReader::ReadEntry(std::string_view bytes) {
  storage::ArchiveEntry entry;
  if (!entry.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      entry.has_format() != (expecting_ == Expecting::kFormat)) {
    return InvalidArgument("the archive is damaged: an entry does not parse");
  }
  const Digest before = std::exchange(digest_, Chain(digest_, bytes));
  if (entry.has_format()) {
    expecting_ = Expecting::kRecords;
    if (entry.format() <= kStorageFormat) return absl::OkStatus();
    return FailedPrecondition(
        "the archive has format {}, and this release reads up to {}; use a newer release",
        entry.format(), kStorageFormat);
  }
  if (entry.has_digest()) {
    expecting_ = Expecting::kNothing;
    if (entry.digest() == before.Bytes()) return absl::OkStatus();
    return InvalidArgument("the archive is damaged: it does not match its checksum");
  }

  const std::string key = EncodeNumber(piece_.map.value) + entry.record().key();
  const ParsedKey parsed(key);
  if (!std::ranges::binary_search(kArchivedKinds, parsed.kind) ||
      parsed.tail.size() != TailBytes(parsed.kind) || key <= last_key_) {
    return InvalidArgument("the archive is damaged: {} is out of place", DescribeKey(key));
  }
  last_key_ = key;
  piece_bytes_ += bytes.size();
  piece_.Put(key, std::move(*entry.mutable_record()->mutable_value()));
  return piece_bytes_ < kPieceBytes ? absl::OkStatus() : Flush();
}

absl::Status ArchiveReader::Flush() {
  ChangeSet piece = std::exchange(piece_, ChangeSet(piece_.map));
  piece.sync = false;
  piece_bytes_ = 0;
  return store_.log.CommitAndWait(std::move(piece));
}

absl::Status ArchiveReader::Finish() {
  if (expecting_ != Expecting::kNothing) return InvalidArgument("the archive is cut short");
  return Flush();
}

}  // namespace wayfix
