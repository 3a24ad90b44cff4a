#include "server/cluster/shared_leases.h"

#include <array>
#include <utility>

#include "common/status.h"

namespace wayfix {

absl::StatusOr<Lease> SharedLeases::Begin(Job job, MapId map) {
  ASSIGN_OR_RETURN(Lease own, own_jobs_.Begin(job, map));
  const bool shared = job == Job::kWritingBlobs;
  const std::array lock_key = {SqlBigint(2 * map.value + (job == Job::kTraining ? 1 : 0))};
  bool taken = false;
  const auto try_lock = [&] {
    return database_.Query(shared ? "SELECT pg_try_advisory_lock_shared($1::bigint)"
                                  : "SELECT pg_try_advisory_lock($1::bigint)",
                           lock_key, [&](const SqlRow& row) {
                             taken = row.Boolean(0);
                             return absl::OkStatus();
                           });
  };
  const std::lock_guard lock(mutex_);
  // The first try may be what finds out that PostgreSQL has been restarted.
  if (!try_lock().ok()) RETURN_IF_ERROR(try_lock());
  if (!taken) return Aborted("the map is busy with a job on another server");

  return Lease(this, [this, own = std::move(own), shared, lock_key](void*) {
    const std::lock_guard end_lock(mutex_);
    // A failure drops the connection, which frees the lock too.
    database_
        .Query(shared ? "SELECT pg_advisory_unlock_shared($1::bigint)"
                      : "SELECT pg_advisory_unlock($1::bigint)",
               lock_key)
        .IgnoreError();
  });
}

}  // namespace wayfix
