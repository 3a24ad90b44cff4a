#include "server/store/job_table.h"

#include "common/status.h"

namespace wayfix {

absl::StatusOr<Lease> JobTable::Begin(Job job, MapId map) {
  const std::lock_guard lock(mutex_);
  const auto runs = [&](Job other) { return running_.contains({map, other}); };
  const bool overlaps = job == Job::kTraining ? runs(Job::kTraining)
                                              : runs(Job::kSweeping) || (job == Job::kSweeping &&
                                                                         runs(Job::kWritingBlobs));
  if (overlaps) return Aborted("the map is busy with another job");
  ++running_[{map, job}];
  return Lease(this, [this, key = std::pair(map, job)](void*) {
    const std::lock_guard end_lock(mutex_);
    if (--running_[key] == 0) running_.erase(key);
  });
}

}  // namespace wayfix
