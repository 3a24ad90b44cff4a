#pragma once

#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <span>
#include <utility>

#include "common/lru_cache.h"
#include "server/map/shard.h"
#include "server/store/records.h"

namespace wayfix {

// This server's records, with the cache of shards that must stay in step with them. Thread-safe.
class LocalCopy {
 public:
  LocalCopy(std::unique_ptr<Records> records, std::size_t shard_cache_bytes);

  const Records& records() const { return *records_; }

  // The one way in, for a change log, whether the writes began here or on another server. From one
  // thread at a time.
  absl::Status Apply(std::span<const Write> writes, bool sync);

  absl::StatusOr<std::shared_ptr<const Shard>> ReadShard(MapId map, PlaceId place) const;

  // `listener` must be quick. It hears of changes to the catalog, to a topology or to a model.
  void OnStructureChange(std::function<void()> listener);

  // How many blobs have been written to the map since this object was made.
  std::uint64_t CountBlobWrites(MapId map) const;

  CacheUsage shard_cache_usage() const { return shards_.usage(); }

 private:
  void UpdateCachedShards(std::span<const Write> writes);

  std::unique_ptr<Records> records_;
  // Shared while a shard loads, so that one read before a write cannot enter the cache after it.
  mutable std::shared_mutex mutex_;
  mutable LruCache<std::pair<MapId, PlaceId>, Shard> shards_;
  std::function<void()> listener_;
  std::map<MapId, std::uint64_t> blob_writes_;
};

}  // namespace wayfix
