// Reading and writing how well a map's views have been serving. Archives leave it behind.
#pragma once

#include <map>

#include "common/frame.h"
#include "server/store/change_set.h"

namespace wayfix {

struct HealthRecord {
  struct Tally {
    ViewId newest_view;  // Of the place, while its frames were counted.
    int frames = 0;
    double share = 0;
    Timestamp time{};  // Of the last frame.
  };

  std::map<PlaceId, Tally> places;
  std::map<ViewId, Timestamp> helped;  // When each refreshed view last gave a fix.
};

// Also expects the record to stay as it is. A damaged one reads as empty, since frames renew it.
absl::StatusOr<HealthRecord> ReadHealth(const RecordReader& records, ChangeSet& change);
void PutHealth(const HealthRecord& health, ChangeSet& change);

}  // namespace wayfix
