#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "server/cluster/postgres.h"
#include "server/cluster/replication_barrier.h"
#include "server/store/change_set.h"
#include "server/store/local_copy.h"

namespace wayfix {

// Keeps the local copy in step with PostgreSQL. It reads records as they stand, never the history
// that led to them. A map's head in the copy names the last change set that it shows. Thread-safe.
class Follower {
 public:
  // When a pull must pass the ReplicationBarrier before it applies anything.
  enum class Confirm {
    kNever,
    // If PostgreSQL has synchronous standbys, and there are changes or they are due for a check.
    kAsNeeded,
    kAlways,
  };

  Follower(LocalCopy& copy, const std::string& url, std::string cluster_id,
           const std::stop_token& stop);

  absl::Status Pull(Confirm confirm = Confirm::kAsNeeded);

  // Applies this server's own change set, committed as `version`, or pulls if others came between.
  absl::Status ApplyOwn(ChangeSet change, Version version);

  bool whole() const { return whole_; }

 private:
  using Heads = std::map<MapId, Record>;

  struct SharedState {
    Heads heads;
    SqlValue primary;  // As ReplicationBarrier takes it.
    bool has_standbys = false;
  };

  absl::Status PullLocked(Confirm confirm);
  absl::Status PullSnapshot(Confirm confirm);
  absl::StatusOr<SharedState> ReadSharedState();
  absl::StatusOr<std::vector<MapId>> FindOutdated(const Heads& shared);
  absl::Status PullMap(MapId map, const Record& shared_head);
  absl::StatusOr<std::set<std::string>> ListLocalKeys(MapId map) const;

  LocalCopy& copy_;
  const std::string cluster_id_;
  std::atomic<bool> whole_ = false;

  std::mutex mutex_;
  Postgres database_;
  ReplicationBarrier barrier_;
  std::chrono::steady_clock::time_point next_standby_check_;
  std::set<MapId> local_maps_;
  bool knows_local_maps_ = false;
};

}  // namespace wayfix
