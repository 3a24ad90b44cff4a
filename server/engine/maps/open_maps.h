#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/engine/maps/open_map.h"

namespace wayfix {

// The store's maps, by name. What a read error kept out is read again each second. Thread-safe.
class OpenMaps {
 public:
  OpenMaps(Store store, std::size_t part_cache_bytes);

  Store store() const { return store_; }
  const CommitWatch& commits() const { return commits_; }
  CacheUsage part_cache_usage() const { return parts_->usage(); }

  // NotFound for an unknown name.
  absl::StatusOr<std::shared_ptr<OpenMap>> Find(const std::string& name) const;
  std::vector<std::shared_ptr<OpenMap>> List() const;

  // As those two, after waiting for whatever other servers have committed. Not for a worker.
  absl::StatusOr<std::shared_ptr<OpenMap>> FindLatest(const std::string& name);
  std::vector<std::shared_ptr<OpenMap>> ListLatest();

  // Opens the maps that have appeared in the catalog, and closes those that have left it.
  absl::Status FollowCatalog();

  // Closes every map for good. Find then answers Unavailable.
  void Stop();

 private:
  using Directory = std::map<std::string, std::shared_ptr<OpenMap>>;

  void RetryFailedReads();

  const Store store_;
  CommitWatch commits_;
  const std::shared_ptr<PartCache> parts_;

  std::mutex following_;  // Whoever writes the members below holds this too.
  mutable std::mutex mutex_;
  Directory maps_;
  absl::Status stopped_;

  std::atomic<bool> catalog_unread_ = false;
  std::jthread retrier_;
};

}  // namespace wayfix
