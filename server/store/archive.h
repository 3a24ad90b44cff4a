// A map as one stream of bytes: its records, between a format number and a digest of them all.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/store/store.h"

namespace wayfix {

// Import refuses a longer record, so that a damaged length cannot claim all memory.
inline constexpr std::size_t kMaxArchivedRecordBytes = 256 << 20;

// Hands the archive to `send` in pieces of at most 1 MiB. `records` is a snapshot.
absl::Status WriteArchive(const RecordReader& records, MapId map,
                          const std::function<absl::Status(std::string_view)>& send);

// Writes an archive's records into a draft map, as its bytes come. What they mean is for
// CheckMapRecords to judge.
class ArchiveReader {
 public:
  ArchiveReader(Store store, MapId draft);

  // InvalidArgument for what is not an archive; FailedPrecondition for a newer format.
  absl::Status Feed(std::string_view bytes);
  // InvalidArgument if the archive was cut short.
  absl::Status Finish();

 private:
  enum class Expecting { kMagic, kFormat, kRecords, kNothing };

  absl::Status ReadEntry(std::string_view bytes);
  absl::Status Flush();

  Store store_;
  Expecting expecting_ = Expecting::kMagic;
  std::string unread_;
  std::string last_key_;
  Digest digest_;
  ChangeSet piece_;
  std::size_t piece_bytes_ = 0;
};

}  // namespace wayfix
