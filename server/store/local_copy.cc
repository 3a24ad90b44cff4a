#include "server/store/local_copy.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/status.h"
#include "server/store/keys.h"
#include "server/store/landmark_records.h"

namespace wayfix {
namespace {

using ShardKey = std::pair<MapId, PlaceId>;
using LandmarkKey = std::pair<MapId, LandmarkId>;

// `shard` with the touched landmarks read again. Looks are kept unless they were written.
absl::StatusOr<Shard> Refreshed(const RecordReader& records, MapId map, Shard shard,
                                const std::set<LandmarkId>& touched,
                                const std::set<LandmarkKey>& new_looks) {
  ASSIGN_OR_RETURN(const Record header, records.Get(Key(map, Kind::kShard, shard.place)));
  shard.version = header.version;
  for (const LandmarkId id : touched) {
    ASSIGN_OR_RETURN(std::optional<Landmark> landmark, ReadLandmark(records, map, shard.place, id));
    const auto at = std::ranges::lower_bound(shard.landmarks, id, {}, &Landmark::id);
    const bool cached = at != shard.landmarks.end() && at->id == id;
    if (!landmark) {
      if (cached) shard.landmarks.erase(at);
      continue;
    }
    if (cached && !new_looks.contains({map, id})) {
      landmark->looks = at->looks;
    } else {
      ASSIGN_OR_RETURN(landmark->looks, ReadLooks(records, map, id));
    }
    if (cached) {
      *at = *std::move(landmark);
    } else {
      shard.landmarks.insert(at, *std::move(landmark));
    }
  }
  return shard;
}

bool ChangesStructure(const Write& write) {
  const Kind kind = ParsedKey(write.key).kind;
  return kind == Kind::kName || kind == Kind::kLayout || kind == Kind::kModels ||
         kind == Kind::kEpoch;
}

}  // namespace

LocalCopy::LocalCopy(std::unique_ptr<Records> records, std::size_t shard_cache_bytes)
    : records_(std::move(records)), shards_(shard_cache_bytes) {}

absl::Status LocalCopy::Apply(std::span<const Write> writes, bool sync) {
  RETURN_IF_ERROR(records_->Apply(writes, sync));
  const std::lock_guard lock(mutex_);
  UpdateCachedShards(writes);
  for (const Write& write : writes) {
    const ParsedKey key(write.key);
    if (write.action == Write::Action::kEraseMap) blob_writes_.erase(key.map);
    if (write.action == Write::Action::kPut && key.kind == Kind::kBlob) ++blob_writes_[key.map];
  }
  if (listener_ && std::ranges::any_of(writes, ChangesStructure)) listener_();
  return absl::OkStatus();
}

void LocalCopy::UpdateCachedShards(std::span<const Write> writes) {
  std::map<ShardKey, std::set<LandmarkId>> touched;
  std::set<LandmarkKey> new_looks;
  for (const Write& write : writes) {
    const ParsedKey key(write.key);
    if (write.action == Write::Action::kEraseMap) {
      shards_.EraseIf([&](const ShardKey& shard) { return shard.first == key.map; });
    } else if (key.kind == Kind::kShard) {
      touched.try_emplace({key.map, key.id<PlaceId>()});
    } else if (key.kind == Kind::kLandmark) {
      touched[{key.map, key.id<PlaceId>()}].insert(key.id<LandmarkId>(1));
    } else if (key.kind == Kind::kLooks) {
      new_looks.emplace(key.map, key.id<LandmarkId>());
    }
  }
  for (const auto& [key, ids] : touched) {
    const std::shared_ptr<const Shard> cached = shards_.Peek(key);
    if (!cached) continue;
    absl::StatusOr<Shard> shard = Refreshed(*records_, key.first, *cached, ids, new_looks);
    if (!shard.ok()) {
      shards_.Erase(key);  // Its next reader is told what is wrong.
      continue;
    }
    const std::size_t bytes = shard->bytes();
    shards_.Put(key, std::make_shared<const Shard>(*std::move(shard)), bytes);
  }
}

absl::StatusOr<std::shared_ptr<const Shard>> LocalCopy::ReadShard(MapId map, PlaceId place) const {
  if (auto cached = shards_.Find({map, place})) return cached;
  const std::shared_lock lock(mutex_);
  std::shared_ptr<const Shard> shard = shards_.Peek({map, place});
  if (shard) return shard;
  ASSIGN_OR_RETURN(Shard loaded, LoadShard(*records_->Snapshot(), map, place));
  shard = std::make_shared<const Shard>(std::move(loaded));
  shards_.Put({map, place}, shard, shard->bytes());
  return shard;
}

std::uint64_t LocalCopy::CountBlobWrites(MapId map) const {
  const std::shared_lock lock(mutex_);
  const auto found = blob_writes_.find(map);
  return found == blob_writes_.end() ? 0 : found->second;
}

void LocalCopy::OnStructureChange(std::function<void()> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

}  // namespace wayfix
