#pragma once

#include <map>
#include <mutex>
#include <set>

#include "server/engine/maps/map_state.h"
#include "server/pipeline/frame_answer.h"
#include "server/store/health_records.h"
#include "server/store/store.h"

namespace wayfix {

// How often the model finds a place when something else shows that the camera is there, counted
// afresh when the place gets new views; and when each refreshed view last helped. Thread-safe.
class PlaceHealth {
 public:
  // Below this share, a place's views have stopped matching.
  static constexpr double kLowShare = 0.3;

  // Begins with what the store has.
  PlaceHealth(const RecordReader& records, MapId id);

  void Count(const FrameAnswer& answer, const MapState& map);

  // Only for places with enough frames to judge by.
  std::map<PlaceId, double> RecentMatchShares(const MapState& map) const;
  // Zero if it never has.
  Timestamp LastHelped(ViewId view) const;

  // Whether a place has stopped matching, or matches again, since the last Sync.
  bool HasNews(const MapState& map) const;
  // Takes in what the store has, from other servers, and stores what it lacks. It waits for the
  // commit.
  absl::Status Sync(Store store, MapId id, const MapState& map);

 private:
  mutable std::mutex mutex_;
  HealthRecord record_;
  std::set<PlaceId> stored_stale_;
};

}  // namespace wayfix
