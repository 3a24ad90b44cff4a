#include "server/store/epoch.h"

#include "server/store/codec.h"

namespace wayfix {

absl::StatusOr<Epoch> ReadEpoch(const RecordReader& records, MapId map) {
  const std::string key = Key(map, Kind::kEpoch);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  ASSIGN_OR_RETURN(const std::uint64_t until_ns, ParseNumber(key, record.value));
  return Epoch{record.version, Timestamp(until_ns)};
}

void BeginEpoch(ChangeSet& change, Timestamp learning_paused_until) {
  change.Put(Key(change.map, Kind::kEpoch), SerializeNumber(learning_paused_until.count()));
}

}  // namespace wayfix
