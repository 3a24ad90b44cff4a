#include "server/engine/maps/open_map.h"

#include <utility>

#include "server/log/log.h"
#include "server/store/blobs.h"

namespace wayfix {
namespace {

void LogProblem(const std::string& map, const MapState& state) {
  if (const std::string problem = state.Problem(); !problem.empty()) {
    Log(Severity::kError, state.read_error.ok() ? "map damaged" : "map unreadable",
        {{"map", map}, {"problem", problem}});
  }
}

}  // namespace

OpenMap::OpenMap(std::string name, MapId id, Store store, CommitWatch& commits,
                 std::shared_ptr<PartCache> cache)
    : name_(std::move(name)),
      id_(id),
      store_(store),
      commits_(commits),
      parts_(BlobReader(store.records(), id), std::move(cache)),
      health_(store.records(), id) {
  Refresh();
}

std::shared_ptr<const MapState> OpenMap::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

absl::StatusOr<std::shared_ptr<const Shard>> OpenMap::ReadShard(PlaceId place) const {
  return store_.copy.ReadShard(id_, place);
}

void OpenMap::Refresh() {
  const std::lock_guard one_at_a_time(refreshing_);
  const std::shared_ptr<const MapState> before = state();
  std::shared_ptr<const MapState> after =
      ReadMapState(*store_.records().Snapshot(), id_, parts_, before);
  // One more try at once keeps a single failed read from reaching any frame.
  if (!after->read_error.ok())
    after = ReadMapState(*store_.records().Snapshot(), id_, parts_, before);
  if (after == before) return;
  LogProblem(name_, *after);
  const std::lock_guard lock(mutex_);
  state_ = std::move(after);
}

void OpenMap::Distrust(const Model& model, const absl::Status& damage) {
  const std::lock_guard lock(mutex_);
  if (state_->model.get() != &model) return;
  auto state = std::make_shared<MapState>(*state_);
  state->model = nullptr;
  state->model_damage = damage;
  LogProblem(name_, *state);
  state_ = std::move(state);
}

void OpenMap::Close(const absl::Status& reason) {
  {
    const std::lock_guard lock(mutex_);
    why_closed_.Update(reason);
  }
  closed_.request_stop();
}

absl::Status OpenMap::why_closed() const {
  const std::lock_guard lock(mutex_);
  return why_closed_;
}

}  // namespace wayfix
