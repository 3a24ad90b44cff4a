#pragma once

#include <mutex>
#include <string>

#include "server/cluster/postgres.h"
#include "server/store/job_table.h"

namespace wayfix {

// Leases that hold across servers: advisory locks, which PostgreSQL frees when a server dies.
// Thread-safe.
class SharedLeases {
 public:
  SharedLeases(std::string url, std::stop_token stop)
      : database_(std::move(url), std::move(stop)) {}

  absl::StatusOr<Lease> Begin(Job job, MapId map);

 private:
  JobTable own_jobs_;  // A session's advisory locks do not exclude one another.
  std::mutex mutex_;
  Postgres database_;
};

}  // namespace wayfix
