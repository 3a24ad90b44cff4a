#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "server/engine/maps/commit_watch.h"
#include "server/engine/maps/map_state.h"
#include "server/engine/maps/place_health.h"
#include "server/engine/maps/refresh_inbox.h"
#include "server/engine/maps/view_tallies.h"
#include "server/store/store.h"

namespace wayfix {

// A map that this server serves. Thread-safe.
class OpenMap : public ShardReader {
 public:
  OpenMap(std::string name, MapId id, Store store, CommitWatch& commits,
          std::shared_ptr<PartCache> cache);

  const std::string& name() const { return name_; }
  MapId id() const { return id_; }
  Store store() const { return store_; }
  CommitWatch& commits() const { return commits_; }
  const PartReader& parts() const { return parts_; }
  PlaceHealth& health() { return health_; }
  ViewTallies& tallies() { return tallies_; }
  RefreshInbox& inbox() { return inbox_; }

  // Hold it for one frame: it keeps its model alive through a swap.
  std::shared_ptr<const MapState> state() const;
  absl::StatusOr<std::shared_ptr<const Shard>> ReadShard(PlaceId place) const override;

  // Brings the state up to date with the store. Frames are served from the old one meanwhile.
  void Refresh();

  // Stops serving `model`, a part of which is damaged, unless it has been swapped out.
  void Distrust(const Model& model, const absl::Status& damage);

  // Ends the map's streams and its training, with `reason`.
  void Close(const absl::Status& reason);
  std::stop_token closed() const { return closed_.get_token(); }
  absl::Status why_closed() const;

 private:
  const std::string name_;
  const MapId id_;
  const Store store_;
  CommitWatch& commits_;
  const PartReader parts_;
  PlaceHealth health_;
  ViewTallies tallies_;
  RefreshInbox inbox_;
  std::stop_source closed_;

  std::mutex refreshing_;
  mutable std::mutex mutex_;
  std::shared_ptr<const MapState> state_;
  absl::Status why_closed_;
};

}  // namespace wayfix
