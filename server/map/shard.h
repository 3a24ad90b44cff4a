#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "server/map/landmark.h"

namespace wayfix {

// The landmarks of one place, as an immutable snapshot.
struct Shard {
  PlaceId place;
  Version version = 0;              // Changes when a landmark comes or goes, not at a sighting.
  std::vector<Landmark> landmarks;  // By id.

  // Null if it is not here.
  const Landmark* Find(LandmarkId id) const;

  // Memory held, for the cache's budget.
  std::size_t bytes() const;
};

// Thread-safe.
class ShardReader {
 public:
  virtual ~ShardReader() = default;

  // A place without landmarks has an empty shard.
  virtual absl::StatusOr<std::shared_ptr<const Shard>> ReadShard(PlaceId place) const = 0;
};

// What a frame changes, committed whole or not at all. It conflicts if a landmark that it updates,
// moves or retires no longer has the version it was read at, or if one of `shards_read` changed.
struct LandmarkChanges {
  struct ShardRead {
    PlaceId place;
    Version version = 0;
  };
  struct Addition {
    Landmark landmark;
    Thumbnail thumbnail;
  };
  // A new `place` moves the landmark. Its looks are written only if the pointers differ.
  struct Update {
    Landmark before;
    Landmark after;
  };
  struct Retirement {
    Landmark landmark;
    LandmarkId merged_into;  // None if it is forgotten.
  };

  std::vector<ShardRead> shards_read;  // Those in which an addition was found to be new.
  std::vector<Addition> additions;
  std::vector<Update> updates;
  std::vector<Retirement> retirements;

  bool empty() const { return additions.empty() && updates.empty() && retirements.empty(); }
};

}  // namespace wayfix
