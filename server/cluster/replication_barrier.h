#pragma once

#include <string>
#include <utility>

#include "server/cluster/postgres.h"

namespace wayfix {

// Proves that what has been read from PostgreSQL would survive a failover. Reading does not: a
// commit whose wait for a standby was cut short, by a cancel or a restart, is visible all the same.
// For one thread at a time.
class ReplicationBarrier {
 public:
  ReplicationBarrier(std::string url, std::stop_token stop)
      : database_(std::move(url), std::move(stop)) {}

  // Returns once everything committed before the call is on disk and on the synchronous standbys.
  // `primary` is the pg_postmaster_start_time() of the server that was read.
  absl::Status Pass(const SqlValue& primary);

 private:
  Postgres database_;
};

}  // namespace wayfix
