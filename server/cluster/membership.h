// Ties a data folder to one cluster, so that neither can overwrite the other's maps by mistake.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "server/store/records.h"

namespace wayfix {

// FailedPrecondition if the folder is a cluster's copy.
absl::Status CheckStandsAlone(const std::filesystem::path& folder);

// FailedPrecondition if the folder, whose `records` these are, holds a single server's maps.
absl::Status CheckMayJoin(const std::filesystem::path& folder, const RecordReader& records);

// FailedPrecondition if the folder is another cluster's copy.
absl::Status JoinCluster(const std::filesystem::path& folder, const std::string& cluster_id);

// FailedPrecondition if a newer release has upgraded the cluster.
absl::Status CheckClusterFormat(std::uint64_t format);

}  // namespace wayfix
