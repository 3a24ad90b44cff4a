#include "server/engine/maps/open_maps.h"

#include <utility>

#include "common/sleep.h"
#include "server/store/catalog.h"

namespace wayfix {

OpenMaps::OpenMaps(Store store, std::size_t part_cache_bytes)
    : store_(store),
      commits_(store.log),
      parts_(std::make_shared<PartCache>(part_cache_bytes)),
      retrier_([this](const std::stop_token& stop) {
        while (SleepFor(std::chrono::seconds(1), stop)) RetryFailedReads();
      }) {}

void OpenMaps::RetryFailedReads() {
  if (catalog_unread_) FollowCatalog().IgnoreError();
  for (const std::shared_ptr<OpenMap>& map : List()) {
    if (!map->state()->read_error.ok()) map->Refresh();
  }
}

absl::StatusOr<std::shared_ptr<OpenMap>> OpenMaps::Find(const std::string& name) const {
  constexpr std::size_t kQuotedBytes = 200;
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(stopped_);
  if (const auto found = maps_.find(name); found != maps_.end()) return found->second;
  if (name.size() > kQuotedBytes) return NotFound("there is no map of that name");
  return NotFound("there is no map '{}'", name);
}

std::vector<std::shared_ptr<OpenMap>> OpenMaps::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<OpenMap>> maps;
  maps.reserve(maps_.size());
  for (const auto& [name, map] : maps_) maps.push_back(map);
  return maps;
}

absl::StatusOr<std::shared_ptr<OpenMap>> OpenMaps::FindLatest(const std::string& name) {
  store_.log.CatchUp();
  RETURN_IF_ERROR(FollowCatalog());
  ASSIGN_OR_RETURN(std::shared_ptr<OpenMap> map, Find(name));
  map->Refresh();
  return map;
}

std::vector<std::shared_ptr<OpenMap>> OpenMaps::ListLatest() {
  store_.log.CatchUp();
  FollowCatalog().IgnoreError();  // The maps that are open can still be listed.
  return List();
}

absl::Status OpenMaps::FollowCatalog() {
  const std::lock_guard one_at_a_time(following_);
  RETURN_IF_ERROR(stopped_);
  catalog_unread_ = true;
  ASSIGN_OR_RETURN(const auto catalog, ReadCatalog(store_.records()));
  catalog_unread_ = false;
  Directory gone = maps_;
  Directory current;
  for (const auto& [name, id] : catalog) {
    if (const auto open = gone.find(name); open != gone.end() && open->second->id() == id) {
      current.insert(gone.extract(open));
    } else {
      current.emplace(name, std::make_shared<OpenMap>(name, id, store_, commits_, parts_));
    }
  }
  {
    const std::lock_guard lock(mutex_);
    maps_ = std::move(current);
  }
  for (const auto& [name, map] : gone) {
    map->Close(
        NotFound("map '{}' has been {}", name, catalog.contains(name) ? "replaced" : "deleted"));
  }
  return absl::OkStatus();
}

void OpenMaps::Stop() {
  const std::lock_guard one_at_a_time(following_);
  {
    const std::lock_guard lock(mutex_);
    stopped_ = Unavailable("the server is stopping");
  }
  for (const auto& [name, map] : maps_) map->Close(stopped_);
}

}  // namespace wayfix
