#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/digest.h"
#include "server/store/keys.h"
#include "server/store/records.h"

namespace wayfix {

// One atomic change to a map, and the only way that anything is written.
struct ChangeSet {
  struct Read {
    std::string key;
    Version version = 0;  // 0: the record must not exist.
  };

  // With a new random id.
  explicit ChangeSet(MapId map_id);

  // The change set conflicts unless the record still has this version.
  void Expect(std::string key, Version version) { reads.push_back({std::move(key), version}); }
  void Put(std::string key, std::string value = {}) {
    writes.push_back({Write::Action::kPut, std::move(key), std::move(value)});
  }
  void Delete(std::string key) { writes.push_back({Write::Action::kDelete, std::move(key)}); }

  // Lets the writes so far use the disk's reserve. For edits that remove more than they add.
  void MarkAsRemoval();

  // Reads a record now, and expects it to stay as it is.
  absl::StatusOr<Record> ReadAndExpect(const RecordReader& records, std::string key);

  MapId map;
  Digest id;  // Committing an id again does nothing.
  std::vector<Read> reads;
  std::vector<Write> writes;
  bool creates_map = false;  // Any other change set to a map that does not exist is NotFound.
  bool erases_map = false;   // In place of reads and writes.
  // False for pieces that nothing refers to yet. The change set that publishes them syncs them too.
  bool sync = true;
};

// Whether the write is allowed on a full disk: it frees space, or is the bookkeeping of one that
// does.
bool MayUseReserve(const Write& write);

}  // namespace wayfix
