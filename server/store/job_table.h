#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <absl/status/statusor.h>

#include "server/map/ids.h"

namespace wayfix {

// Long jobs on one map that must not overlap.
enum class Job {
  kTraining,      // One at a time.
  kWritingBlobs,  // Any number, but none beside kSweeping.
  kSweeping,      // Deletes what nothing refers to.
};

// Held for as long as a job runs. Must not outlive whatever gave it. It only spares wasted work: a
// job whose lease was lost is still stopped by a conflict.
using Lease = std::shared_ptr<void>;

// The jobs that this process is running. Thread-safe.
class JobTable {
 public:
  // Aborted if a job that this one must not overlap is running.
  absl::StatusOr<Lease> Begin(Job job, MapId map);

 private:
  std::mutex mutex_;
  std::map<std::pair<MapId, Job>, int> running_;
};

}  // namespace wayfix
