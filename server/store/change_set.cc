#include "server/store/change_set.h"

#include <random>

#include "common/status.h"

namespace wayfix {
namespace {

Digest RandomId() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return {{random(), random()}};
}

}  // namespace

ChangeSet::ChangeSet(MapId map_id) : map(map_id), id(RandomId()) {}

void ChangeSet::MarkAsRemoval() {
  for (Write& write : writes) write.is_removal = true;
}

absl::StatusOr<Record> ChangeSet::ReadAndExpect(const RecordReader& records, std::string key) {
  ASSIGN_OR_RETURN(Record record, records.Get(key));
  Expect(std::move(key), record.version);
  return record;
}

bool MayUseReserve(const Write& write) {
  const Kind kind = ParsedKey(write.key).kind;
  return write.action != Write::Action::kPut || write.is_removal || kind == Kind::kHead ||
         kind == Kind::kChangeId || kind == Kind::kDebris || kind == Kind::kSweep ||
         kind == Kind::kEpoch;
}

}  // namespace wayfix
