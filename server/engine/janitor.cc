#include "server/engine/janitor.h"

#include <utility>

#include "common/sleep.h"
#include "server/engine/edits/landmark_edits.h"
#include "server/engine/edits/refresh_edits.h"
#include "server/log/log.h"
#include "server/store/catalog.h"

namespace wayfix {
namespace {

using namespace std::chrono_literals;

constexpr auto kRoundInterval = 1s;
constexpr auto kFullRoundInterval = 1h;
constexpr auto kRepairInterval = 10min;
constexpr auto kHealthInterval = 1min;
constexpr auto kForgottenIdLifetime = std::chrono::days(30);

// A chore that meets another job, a deletion, or a store that is away or full waits for the next
// round.
bool MustWait(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsUnavailable(status) || absl::IsNotFound(status) ||
         absl::IsResourceExhausted(status);
}

void Report(std::string_view chore, const std::string& map, const absl::Status& status) {
  if (status.ok() || MustWait(status)) return;
  Log(Severity::kWarning, "upkeep failed",
      {{"chore", std::string(chore)}, {"map", map}, {"error", MessageOf(status)}});
}

// False if it has to be tried again.
bool StoreHealth(OpenMap& map) {
  const std::shared_ptr<const MapState> state = map.state();
  if (!state->Problem().empty()) return false;
  const absl::Status synced = map.health().Sync(map.store(), map.id(), *state);
  Report("storing the places' health", map.name(), synced);
  return synced.ok();
}

}  // namespace

Janitor::Janitor(OpenMaps& maps, Trainer& trainer, RobotBoard& board)
    : maps_(maps),
      trainer_(trainer),
      board_(board),
      follower_([this](const std::stop_token& stop) { Follow(stop); }),
      tidier_([this](const std::stop_token& stop) { Tidy(stop); }) {}

Janitor::~Janitor() {
  follower_.request_stop();
  follower_.join();
  maps_.store().copy.OnStructureChange(nullptr);
  tidier_.request_stop();
  tidier_.join();
  for (const std::shared_ptr<OpenMap>& map : maps_.List()) {
    if (maps_.commits().healthy() && map->health().HasNews(*map->state())) StoreHealth(*map);
  }
}

void Janitor::Follow(const std::stop_token& stop) {
  maps_.store().copy.OnStructureChange([this] {
    const std::lock_guard lock(mutex_);
    structure_changed_ = true;
    changed_.notify_all();
  });
  while (true) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop, [this] { return std::exchange(structure_changed_, false); });
      if (stop.stop_requested()) return;
    }
    Report("reading the catalog", "", maps_.FollowCatalog());
    for (const std::shared_ptr<OpenMap>& map : maps_.List()) map->Refresh();
  }
}

void Janitor::Tidy(const std::stop_token& stop) {
  std::map<MapId, Chores> chores;
  while (!stop.stop_requested()) {
    std::map<MapId, Chores> remaining;
    for (const std::shared_ptr<OpenMap>& map : maps_.List()) {
      if (stop.stop_requested()) return;
      LookAfter(map, remaining[map->id()] = chores[map->id()]);
    }
    chores = std::move(remaining);
    trainer_.Tidy();
    board_.Tidy();
    Report("erasing deleted maps", "", EraseDebris(maps_.store()));
    SleepFor(kRoundInterval, stop);
  }
}

void Janitor::TrainRefreshed(const std::shared_ptr<OpenMap>& map, Chores& chores) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (chores.refreshing && chores.refreshing->running()) return;
  if (const auto ended = std::exchange(chores.refreshing, nullptr)) {
    // A rest as long as the training leaves a large map's server half of its time.
    const absl::StatusOr<TrainingOutcome> outcome = ended->AwaitOutcome();
    chores.next_refreshing = now + std::chrono::duration_cast<SteadyClock::duration>(
                                       outcome.ok() ? outcome->duration : Seconds(kRepairInterval));
  }
  const std::shared_ptr<const MapState> state = map->state();
  if (state->layout.refresh_mode != RefreshMode::kOn) map->inbox().Take();
  if (now < chores.next_refreshing || !CheckMayRefresh(*state).ok() ||
      !(map->inbox().IsRipe() || state->needs_training())) {
    return;
  }
  const Trainer::Started started = trainer_.TrainRefreshed(map);
  Report("training refreshed views", map->name(), started.status());
  chores.refreshing = started.value_or(nullptr);
}

void Janitor::LookAfter(const std::shared_ptr<OpenMap>& map, Chores& chores) {
  const SteadyClock::time_point now = SteadyClock::now();
  const std::shared_ptr<const MapState> state = map->state();
  if (!state->model_damage.ok() && now >= chores.next_repair) {
    const absl::Status started = trainer_.Repair(map).status();
    Report("retraining", map->name(), started);
    if (!MustWait(started)) chores.next_repair = now + kRepairInterval;
  }
  if (state->model_damage.ok()) chores.next_repair = {};

  if (now >= chores.next_health_sync || (chores.health_stored && map->health().HasNews(*state))) {
    chores.health_stored = StoreHealth(*map);
    chores.next_health_sync = now + kHealthInterval;
  }
  TrainRefreshed(map, chores);

  if (now >= chores.next_full_round) {
    Report("dropping old ids", map->name(),
           DropForgottenIds(*map, UnixNow() - kForgottenIdLifetime));
    chores.next_full_round = now + kFullRoundInterval;
    chores.swept.reset();
  }
  // An upload or training that was refused or cut leaves blobs, and the state as it was.
  const std::uint64_t blob_writes = map->store().copy.CountBlobWrites(map->id());
  if (chores.swept.lock() != state || chores.swept_blob_writes != blob_writes) {
    const absl::Status swept = SweepBlobs(map->store(), map->id());
    Report("sweeping", map->name(), swept);
    if (MustWait(swept)) return;
    chores.swept = state;
    chores.swept_blob_writes = blob_writes;
  }
}

}  // namespace wayfix
