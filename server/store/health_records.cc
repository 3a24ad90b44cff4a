#include "server/store/health_records.h"

#include "server/store/codec.h"

namespace wayfix {

absl::StatusOr<HealthRecord> ReadHealth(const RecordReader& records, ChangeSet& change) {
  const std::string key = Key(change.map, Kind::kHealth);
  ASSIGN_OR_RETURN(const Record record, change.ReadAndExpect(records, key));
  const auto stored = Parse<storage::Health>(key, record.value).value_or(storage::Health());
  HealthRecord health;
  for (const auto& [id, place] : stored.places()) {
    health.places[{id}] = {
        {place.newest_view()}, place.frames(), place.share(), Timestamp(place.time_ns())};
  }
  for (const auto& [id, time_ns] : stored.helped_ns()) health.helped[{id}] = Timestamp(time_ns);
  return health;
}

void PutHealth(const HealthRecord& health, ChangeSet& change) {
  storage::Health stored;
  for (const auto& [id, tally] : health.places) {
    storage::Health::Place& place = (*stored.mutable_places())[id.value];
    place.set_newest_view(tally.newest_view.value);
    place.set_frames(tally.frames);
    place.set_share(tally.share);
    place.set_time_ns(tally.time.count());
  }
  for (const auto& [id, time] : health.helped) {
    (*stored.mutable_helped_ns())[id.value] = time.count();
  }
  change.Put(Key(change.map, Kind::kHealth), stored.SerializeAsString());
}

}  // namespace wayfix
