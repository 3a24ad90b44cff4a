#include "server/cluster/shared_change_log.h"

#include <array>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "common/sleep.h"
#include "common/status.h"
#include "server/cluster/follower.h"
#include "server/cluster/membership.h"
#include "server/cluster/shared_leases.h"
#include "server/log/log.h"

namespace wayfix {

extern const std::string_view kSchema;

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Asking is cheap, and NOTIFY would make all commits in the database queue for one lock.
constexpr auto kPollInterval = 100ms;
constexpr auto kRetryTime = 2s;
constexpr int kCommitConnections = 4;

struct Verdict {
  std::string outcome;  // As schema.sql names them.
  Version version = 0;
  std::string changed_key;
};

std::vector<SqlValue> ParametersOf(const ChangeSet& change) {
  std::vector<std::optional<std::string_view>> read_keys;
  std::vector<Version> read_versions;
  for (const auto& [key, version] : change.reads) {
    read_keys.emplace_back(key);
    read_versions.push_back(version);
  }
  // One statement cannot write a row twice.
  std::map<std::string_view, std::optional<std::string_view>> last_writes;
  for (const Write& write : change.writes) {
    last_writes[write.key].reset();
    if (write.action == Write::Action::kPut) last_writes[write.key] = write.value;
  }
  std::vector<std::optional<std::string_view>> keys;
  std::vector<std::optional<std::string_view>> values;
  for (const auto& [key, value] : last_writes) {
    keys.emplace_back(key);
    values.push_back(value);
  }
  return {SqlBigint(change.map.value),
          change.id.Bytes(),
          SqlBoolean(change.creates_map || change.map == kCatalog),
          SqlByteaArray(read_keys),
          SqlBigintArray(read_versions),
          SqlByteaArray(keys),
          SqlByteaArray(values)};
}

absl::StatusOr<Verdict> Send(const ChangeSet& change, Postgres& database) {
  if (change.erases_map) {
    RETURN_IF_ERROR(database.Query("SELECT wayfix.erase($1::bigint)",
                                   std::array{SqlBigint(change.map.value)}, {}, 10min));
    return Verdict{"erased"};
  }
  constexpr std::size_t kWritesASecond = 2000;
  Verdict verdict;
  RETURN_IF_ERROR(database.Query(
      "SELECT * FROM wayfix.commit($1::bigint, $2::bytea, $3::boolean, $4::bytea[], $5::bigint[], "
      "$6::bytea[], $7::bytea[])",
      ParametersOf(change),
      [&](const SqlRow& row) {
        verdict = {std::string(row.Bytes(0)), row.Bigint(1), std::string(row.Bytes(2))};
        return absl::OkStatus();
      },
      Postgres::kPatience + std::chrono::seconds(change.writes.size() / kWritesASecond)));
  return verdict;
}

class SharedChangeLog : public ChangeLog {
 public:
  SharedChangeLog(const ClusterOptions& options, const std::string& cluster_id, LocalCopy& copy,
                  const std::stop_token& stop)
      : options_(options),
        stop_(stop),
        follower_(copy, options.url, cluster_id, stop),
        leases_(options.url, stop) {}

  absl::Status Start() {
    // Without its standbys PostgreSQL can still be read, so the server starts, with learning
    // paused.
    RETURN_IF_ERROR(follower_.Pull(Follower::Confirm::kNever));
    Poll();
    threads_.emplace_back([this](const std::stop_token& end) {
      while (SleepFor(kPollInterval, end)) Poll();
    });
    threads_.emplace_back([this](const std::stop_token& end) { TrimUntil(end); });
    for (int i = 0; i < kCommitConnections; ++i) {
      threads_.emplace_back([this](const std::stop_token& end) { CommitUntil(end); });
    }
    return absl::OkStatus();
  }

  void Commit(ChangeSet change, Done done) override {
    const std::lock_guard lock(mutex_);
    waiting_.emplace_back(std::move(change), std::move(done));
    arrived_.notify_one();
  }

  absl::StatusOr<Lease> Begin(Job job, MapId map) override {
    RETURN_IF_ERROR(trouble());
    ASSIGN_OR_RETURN(Lease lease, leases_.Begin(job, map));
    RETURN_IF_ERROR(follower_.Pull());  // The job must see what the last holder did.
    return lease;
  }

  void CatchUp() override {
    if (trouble().ok()) NoteTrouble(follower_.Pull());
  }

  LogHealth health() const override { return {trouble().ok(), follower_.whole()}; }

 private:
  absl::Status trouble() const {
    const std::lock_guard lock(mutex_);
    return trouble_;
  }

  void NoteTrouble(const absl::Status& status) {
    if (status.ok()) return;
    const std::lock_guard lock(mutex_);
    if (trouble_.ok()) Log(Severity::kError, "cluster unreachable", {{"error", MessageOf(status)}});
    trouble_ = status;
  }

  // Only a commit ends trouble, since a database that answers reads may yet finish none.
  void Poll() {
    if (trouble().ok()) return NoteTrouble(follower_.Pull());
    const absl::Status pulled = follower_.Pull(Follower::Confirm::kAlways);
    if (!pulled.ok()) return NoteTrouble(pulled);
    const std::lock_guard lock(mutex_);
    trouble_ = absl::OkStatus();
    Log(Severity::kInfo, "cluster reached again");
  }

  void TrimUntil(const std::stop_token& end) {
    Postgres database(options_.url, stop_);
    while (SleepFor(std::chrono::milliseconds(options_.log_seconds * 250), end)) {
      const absl::Status trimmed = database.Query(
          "SELECT wayfix.trim($1::bigint)", std::array{SqlBigint(options_.log_seconds)}, {}, 1min);
      if (!trimmed.ok() && !absl::IsUnavailable(trimmed)) {
        Log(Severity::kWarning, "trimming failed", {{"error", MessageOf(trimmed)}});
      }
    }
  }

  void CommitUntil(const std::stop_token& end) {
    Postgres database(options_.url, stop_);
    while (true) {
      std::unique_lock lock(mutex_);
      if (!arrived_.wait(lock, end, [this] { return !waiting_.empty(); })) return;
      auto [change, done] = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      done(CommitNow(std::move(change), database));
    }
  }

  absl::Status CommitNow(ChangeSet change, Postgres& database) {
    RETURN_IF_ERROR(trouble());
    // A commit whose answer was lost may have happened. Its id makes sending it again safe, and
    // the repeat locks the map's row, so it waits for the standbys as the first did.
    const Clock::time_point deadline = Clock::now() + kRetryTime;
    absl::StatusOr<Verdict> verdict = Send(change, database);
    while (absl::IsUnavailable(verdict.status()) && Clock::now() < deadline && trouble().ok() &&
           SleepFor(20ms, stop_)) {
      verdict = Send(change, database);
    }
    if (absl::IsUnavailable(verdict.status())) NoteTrouble(verdict.status());
    RETURN_IF_ERROR(verdict.status());

    if (verdict->outcome == "committed")
      return follower_.ApplyOwn(std::move(change), verdict->version);
    RETURN_IF_ERROR(follower_.Pull());
    if (verdict->outcome == "missing") return NotFound("the map has been deleted");
    if (verdict->outcome != "conflict") return absl::OkStatus();
    return Aborted("{} has changed", DescribeKey(verdict->changed_key));
  }

  const ClusterOptions options_;
  const std::stop_token stop_;
  Follower follower_;
  SharedLeases leases_;

  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  // Bounded by its callers: each stream and job has one change set in flight.
  std::deque<std::pair<ChangeSet, Done>> waiting_;
  absl::Status trouble_;  // While there is any, commits are refused at once.
  std::vector<std::jthread> threads_;
};

// Makes the tables if they are missing, brings them up to date, and returns the cluster's id.
absl::StatusOr<std::string> Prepare(Postgres& database) {
  RETURN_IF_ERROR(database.RunScript(std::string(kSchema)));
  std::string id;
  RETURN_IF_ERROR(
      database.Query("SELECT id, format FROM wayfix.identity", {}, [&](const SqlRow& row) {
        id = row.Bytes(0);
        return CheckClusterFormat(row.Bigint(1));
      }));
  return id;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChangeLog>> OpenSharedChangeLog(const ClusterOptions& options,
                                                               const std::filesystem::path& folder,
                                                               LocalCopy& copy,
                                                               const std::stop_token& stop) {
  RETURN_IF_ERROR(CheckMayJoin(folder, copy.records()));
  Postgres database(options.url, stop);  // One for all attempts, so that they leave one backend.
  const auto open = [&]() -> absl::StatusOr<std::unique_ptr<ChangeLog>> {
    ASSIGN_OR_RETURN(const std::string cluster_id, Prepare(database));
    RETURN_IF_ERROR(JoinCluster(folder, cluster_id));
    auto log = std::make_unique<SharedChangeLog>(options, cluster_id, copy, stop);
    RETURN_IF_ERROR(log->Start());
    return log;
  };
  absl::Status reported;
  do {
    absl::StatusOr<std::unique_ptr<ChangeLog>> log = open();
    if (!absl::IsUnavailable(log.status())) return log;
    if (std::exchange(reported, log.status()) != log.status()) {
      Log(Severity::kWarning, "waiting for the cluster", {{"error", MessageOf(reported)}});
    }
  } while (SleepFor(500ms, stop));
  return Cancelled("stopped before the cluster was reached");
}

}  // namespace wayfix
