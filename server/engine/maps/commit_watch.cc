#include "server/engine/maps/commit_watch.h"

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "common/status.h"
#include "server/log/log.h"

namespace wayfix {
namespace {

absl::Status Overdue() {
  return Unavailable("the store has not finished a commit within {} s",
                     Seconds(CommitWatch::kFramePatience).count());
}

}  // namespace

// The commits under way. The log's callbacks share it, so that it outlives the watch.
class CommitWatch::Ledger {
 public:
  // The deadline, and a serial number that tells equal deadlines apart.
  using Id = std::pair<SteadyClock::time_point, std::uint64_t>;

  struct Entry {
    MapId map;
    std::string map_name;
    ChangeLog::Done done;
  };

  Id Add(SteadyClock::time_point deadline, Entry entry) {
    const std::lock_guard lock(mutex_);
    const Id id(deadline, ++serial_);
    awaited_.emplace(id, std::move(entry));
    if (awaited_.begin()->first == id) first_changed_.notify_one();
    return id;
  }

  void End(Id id, MapId map, const std::string& map_name, absl::Status outcome) {
    std::unique_lock lock(mutex_);
    if (const auto awaited = awaited_.extract(id)) {
      lock.unlock();
      awaited.mapped().done(std::move(outcome));
    } else if (--overdue_.at(map) == 0) {
      overdue_.erase(map);
      Log(Severity::kInfo, "overdue commits ended",
          {{"map", map_name}, {"outcome", outcome.ok() ? "stored" : MessageOf(outcome)}});
    }
  }

  void ExpireUntil(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::unique_lock lock(mutex_);
      if (!first_changed_.wait(lock, stop, [this] { return !awaited_.empty(); })) return;
      const Id first = awaited_.begin()->first;
      const auto replaced = [&] { return awaited_.empty() || awaited_.begin()->first != first; };
      if (first_changed_.wait_until(lock, stop, first.first, replaced)) continue;

      const Entry late = std::move(awaited_.extract(first).mapped());
      if (++overdue_[late.map] == 1) {
        Log(Severity::kError, "commit overdue",
            {{"map", late.map_name}, {"error", MessageOf(Overdue())}});
      }
      lock.unlock();
      late.done(Overdue());
    }
  }

  bool HasOverdue(MapId map) const {
    const std::lock_guard lock(mutex_);
    return overdue_.contains(map);
  }

  bool HasOverdue() const {
    const std::lock_guard lock(mutex_);
    return !overdue_.empty();
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any first_changed_;
  std::uint64_t serial_ = 0;
  std::map<Id, Entry> awaited_;
  std::map<MapId, int> overdue_;  // How many commits, for the maps that have any.
};

CommitWatch::CommitWatch(ChangeLog& log)
    : log_(log),
      ledger_(std::make_shared<Ledger>()),
      timer_([this](const std::stop_token& stop) { ledger_->ExpireUntil(stop); }) {}

void CommitWatch::Commit(ChangeSet change, std::string map_name, Seconds patience,
                         ChangeLog::Done done) {
  // Once `done` has run, which may be at once, the engine is free to go and take this object along.
  ChangeLog& log = log_;
  const std::shared_ptr<Ledger> ledger = ledger_;
  const MapId map = change.map;
  const Ledger::Id id =
      ledger->Add(SteadyClock::now() + std::chrono::ceil<SteadyClock::duration>(patience),
                  {map, map_name, std::move(done)});
  log.Commit(std::move(change),
             [ledger, id, map, name = std::move(map_name)](absl::Status outcome) {
               ledger->End(id, map, name, std::move(outcome));
             });
}

absl::Status CommitWatch::CheckNoneOverdue(MapId map) const {
  return ledger_->HasOverdue(map) ? Overdue() : absl::OkStatus();
}

bool CommitWatch::healthy() const { return log_.health().reachable && !ledger_->HasOverdue(); }

}  // namespace wayfix
