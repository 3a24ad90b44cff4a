#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "server/cluster/postgres.h"
#include "server/store/change_set.h"
#include "server/store/local_copy.h"

namespace wayfix {

// Keeps the local copy in step with PostgreSQL. It reads records as they stand, never the history
// that led to them. A map's head in the copy names the last change set that it shows. Thread-safe.
class Follower {
 public:
  Follower(LocalCopy& copy, std::string url, std::string cluster_id, std::stop_token stop);

  absl::Status Pull();

  // Applies this server's own change set, committed as `version`, or pulls if others came between.
  absl::Status ApplyOwn(ChangeSet change, Version version);

  bool whole() const { return whole_; }

 private:
  using Heads = std::map<MapId, Record>;

  absl::Status PullLocked();
  absl::StatusOr<Heads> ReadSharedHeads();
  absl::StatusOr<std::vector<MapId>> FindOutdated(const Heads& shared);
  absl::Status PullMap(MapId map, const Record& shared_head);
  absl::StatusOr<std::set<std::string>> ListLocalKeys(MapId map) const;

  LocalCopy& copy_;
  const std::string cluster_id_;
  std::atomic<bool> whole_ = false;

  std::mutex mutex_;
  Postgres database_;
  std::set<MapId> local_maps_;
  bool knows_local_maps_ = false;
};

}  // namespace wayfix
