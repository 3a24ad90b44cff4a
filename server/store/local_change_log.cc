#include "server/store/local_change_log.h"

#include <algorithm>
#include <condition_variable>
#include <iterator>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/status.h"

namespace wayfix {
namespace {

// An id is remembered in a slot chosen by its value, until a later id takes the slot. A repeat
// comes at once or never, and the number of records stays fixed.
std::string ChangeIdKey(const ChangeSet& change) {
  constexpr std::uint64_t kSlots = 4096;
  return Key(change.map, Kind::kChangeId, EncodeNumber(change.id.words[0] % kSlots));
}

// Change sets that go to disk in one write. Each is checked against those before it.
class Batch {
 public:
  explicit Batch(const RecordReader& records) : records_(records) {}

  absl::Status Add(ChangeSet change) {
    const std::string head_key = Key(change.map, Kind::kHead);
    if (change.erases_map) {
      versions_[head_key] = 0;
      writes_.push_back({Write::Action::kEraseMap, head_key});
      sync_ = true;
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Version head, VersionOf(head_key));
    if (head == 0 && !change.creates_map && change.map != kCatalog) {
      return NotFound("the map has been deleted");
    }
    ASSIGN_OR_RETURN(const Record slot, records_.Get(ChangeIdKey(change)));
    if (slot.value == change.id.Bytes() || std::ranges::count(ids_, change.id) > 0) {
      return absl::OkStatus();
    }
    for (const ChangeSet::Read& read : change.reads) {
      ASSIGN_OR_RETURN(const Version version, VersionOf(read.key));
      if (version != read.version) return Aborted("{} has changed", DescribeKey(read.key));
    }

    change.Put(head_key);
    change.Put(ChangeIdKey(change), change.id.Bytes());
    for (Write& write : change.writes) {
      write.version = head + 1;
      versions_[write.key] = write.action == Write::Action::kPut ? write.version : 0;
    }
    std::ranges::move(change.writes, std::back_inserter(writes_));
    ids_.push_back(change.id);
    sync_ |= change.sync;
    return absl::OkStatus();
  }

  absl::Status ApplyTo(LocalCopy& copy) const {
    return writes_.empty() ? absl::OkStatus() : copy.Apply(writes_, sync_);
  }

 private:
  absl::StatusOr<Version> VersionOf(const std::string& key) const {
    if (const auto found = versions_.find(key); found != versions_.end()) return found->second;
    ASSIGN_OR_RETURN(const Record record, records_.Get(key));
    return record.version;
  }

  const RecordReader& records_;
  std::unordered_map<std::string, Version> versions_;
  std::vector<Digest> ids_;
  std::vector<Write> writes_;
  bool sync_ = false;
};

class LocalChangeLog : public ChangeLog {
 public:
  explicit LocalChangeLog(LocalCopy& copy)
      : copy_(copy), writer_([this](const std::stop_token& stop) { WriteUntil(stop); }) {}

  void Commit(ChangeSet change, Done done) override {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(change), std::move(done)});
    arrived_.notify_one();
  }

  absl::StatusOr<Lease> Begin(Job job, MapId map) override { return jobs_.Begin(job, map); }

 private:
  struct Waiting {
    ChangeSet change;
    Done done;
    absl::Status outcome;
  };

  void WriteUntil(const std::stop_token& stop) {
    while (true) {
      std::vector<Waiting> group;
      {
        std::unique_lock lock(mutex_);
        if (!arrived_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
        group.swap(waiting_);
      }
      WriteTogether(group);
    }
  }

  void WriteTogether(std::span<Waiting> group) {
    // On a full disk, a deletion must not be refused for the company that it keeps.
    const auto stands_alone = [](const Waiting& waiting) {
      return waiting.change.erases_map || waiting.change.map == kCatalog ||
             std::ranges::all_of(waiting.change.writes, MayUseReserve);
    };
    while (!group.empty()) {
      const std::size_t count =
          std::max<std::size_t>(1, std::ranges::find_if(group, stands_alone) - group.begin());
      Batch batch(copy_.records());
      for (Waiting& waiting : group.first(count))
        waiting.outcome = batch.Add(std::move(waiting.change));
      const absl::Status written = batch.ApplyTo(copy_);
      for (Waiting& waiting : group.first(count))
        waiting.done(written.ok() ? waiting.outcome : written);
      group = group.subspan(count);
    }
  }

  LocalCopy& copy_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  // Bounded by its callers: each stream and job has one change set in flight.
  std::vector<Waiting> waiting_;
  JobTable jobs_;
  std::jthread writer_;
};

}  // namespace

std::unique_ptr<ChangeLog> MakeLocalChangeLog(LocalCopy& copy) {
  return std::make_unique<LocalChangeLog>(copy);
}

}  // namespace wayfix
