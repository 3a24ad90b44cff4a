#pragma once

#include <functional>

#include "server/store/change_set.h"
#include "server/store/job_table.h"

namespace wayfix {

struct LogHealth {
  bool reachable = true;  // Otherwise nothing can be committed.
  bool whole = true;      // False while the local copy is being rebuilt.
};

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

  // Brings the local copy up to what other servers have committed, if the log can be reached.
  virtual void CatchUp() {}

  virtual LogHealth health() const { return {}; }

  absl::Status CommitAndWait(ChangeSet change);

  // Commits what `build` makes, building it again after each conflict.
  absl::Status CommitWithRetries(MapId map, const std::function<absl::Status(ChangeSet&)>& build);
};

}  // namespace wayfix
