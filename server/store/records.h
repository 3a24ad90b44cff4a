// An ordered store of versioned records: all that Wayfix asks of RocksDB.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "server/map/ids.h"

namespace wayfix {

struct Record {
  Version version = 0;  // 0 if there is no such record.
  std::string value;
};

struct Write {
  enum class Action { kPut, kDelete, kEraseMap };

  Action action = Action::kPut;
  std::string key;  // To erase a map, any key of it.
  std::string value;
  Version version = 0;      // Set by the change log.
  bool is_removal = false;  // Part of an edit that removes data, which a full disk must allow.
};

// Thread-safe. DataLoss names a record that fails its checksum.
class RecordReader {
 public:
  // Returns whether to go on.
  using Visitor = std::function<absl::StatusOr<bool>(std::string_view key, Version version,
                                                     std::string_view value)>;

  virtual ~RecordReader() = default;

  virtual absl::StatusOr<Record> Get(std::string_view key) const = 0;

  // Visits in order the keys that begin with `prefix`, which holds at least a map and a kind, and
  // are not before `from`.
  virtual absl::Status Scan(std::string_view prefix, std::string_view from,
                            const Visitor& visit) const = 0;
};

struct DiskUsage {
  std::uint64_t used_bytes = 0;
  std::uint64_t free_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t pending_compaction_bytes = 0;
};

class Records : public RecordReader {
 public:
  // The records as they are now, whatever is written later. Must not outlive this object.
  virtual std::unique_ptr<const RecordReader> Snapshot() const = 0;

  // All or nothing, from one thread at a time. With `sync`, these and all earlier writes survive a
  // power cut. ResourceExhausted if the disk is full, unless the writes free space.
  virtual absl::Status Apply(std::span<const Write> writes, bool sync) = 0;

  virtual DiskUsage usage() const = 0;
};

}  // namespace wayfix
