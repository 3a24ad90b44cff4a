#pragma once

#include <functional>
#include <memory>

#include "server/store/change_set.h"

namespace wayfix {

// Long jobs on one map that must not overlap, among all servers that share the log.
enum class Job {
  kTraining,      // One at a time.
  kWritingBlobs,  // Any number, but none beside kSweeping.
  kSweeping,      // Deletes what nothing refers to.
};

// Held for as long as a job runs. Must not outlive its log. It only spares wasted work: a job
// whose lease was lost is still stopped by a conflict.
using Lease = std::shared_ptr<void>;

// Numbers each map's change sets, and applies them to this server's copy. Thread-safe.
class ChangeLog {
 public:
  using Done = std::function<void(absl::Status)>;

  virtual ~ChangeLog() = default;

  // Returns at once. `done` must be quick, and is called on another thread: with OK once the change
  // set is durable and in the local copy, with Aborted for a conflict once the local copy shows
  // what won, and with any other error if it was refused.
  virtual void Commit(ChangeSet change, Done done) = 0;

  // Aborted if a job that this one must not overlap is running.
  virtual absl::StatusOr<Lease> Begin(Job job, MapId map) = 0;

  absl::Status CommitAndWait(ChangeSet change);

  // Commits what `build` makes, building it again after each conflict.
  absl::Status CommitWithRetries(MapId map, const std::function<absl::Status(ChangeSet&)>& build);
};

}  // namespace wayfix
