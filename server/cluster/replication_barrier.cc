#include "server/cluster/replication_barrier.h"

#include <array>

#include "common/status.h"

namespace wayfix {

absl::Status ReplicationBarrier::Pass(const SqlValue& primary) {
  // Locking a row writes to the WAL, so the transaction waits like any commit, and the WAL is
  // replicated in order. This lock is shared, so servers do not wait for one another.
  bool same_primary = false;
  const absl::Status committed = database_.Query(
      "SELECT FROM wayfix.identity WHERE pg_postmaster_start_time() = $1::timestamptz FOR KEY "
      "SHARE",
      std::array{primary}, [&](const SqlRow&) {
        same_primary = true;
        return absl::OkStatus();
      });
  RETURN_IF_ERROR(WithContext(committed, "commits do not finish; check the synchronous standbys"));
  if (same_primary) return absl::OkStatus();
  database_.Disconnect();
  return Unavailable("PostgreSQL is away (its primary has changed)");
}

}  // namespace wayfix
