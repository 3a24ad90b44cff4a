#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "server/store/change_log.h"
#include "server/store/local_copy.h"

namespace wayfix {

struct ClusterOptions {
  std::string url;  // May hold a password.
  // A server that has been away for longer compares whole maps to catch up.
  int log_seconds = 600;
};

// The log that servers share in PostgreSQL. Returns once `copy`, which lies in `folder`, has caught
// up, waiting for PostgreSQL if it must; Cancelled if `stop` comes first. `copy` must outlive it.
absl::StatusOr<std::unique_ptr<ChangeLog>> OpenSharedChangeLog(const ClusterOptions& options,
                                                               const std::filesystem::path& folder,
                                                               LocalCopy& copy,
                                                               const std::stop_token& stop);

}  // namespace wayfix
