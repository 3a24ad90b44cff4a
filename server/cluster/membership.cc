#include "server/cluster/membership.h"

#include "common/files.h"
#include "common/status.h"
#include "server/store/catalog.h"
#include "server/store/data_folder.h"

namespace wayfix {
namespace {

std::filesystem::path MarkOf(const std::filesystem::path& folder) { return folder / "CLUSTER"; }

bool IsMarked(const std::filesystem::path& folder) {
  return !absl::IsNotFound(ReadFile(MarkOf(folder)).status());
}

}  // namespace

absl::Status CheckStandsAlone(const std::filesystem::path& folder) {
  if (!IsMarked(folder)) return absl::OkStatus();
  return FailedPrecondition(
      "the data folder {} is a cluster's copy: give --cluster or, to serve it alone from now on, "
      "delete {}",
      folder.string(), MarkOf(folder).string());
}

absl::Status CheckMayJoin(const std::filesystem::path& folder, const RecordReader& records) {
  ASSIGN_OR_RETURN(const auto maps, ReadCatalog(records));
  if (maps.empty() || IsMarked(folder)) return absl::OkStatus();
  return FailedPrecondition(
      "the data folder {} holds a single server's maps: export them, start the cluster on an empty "
      "folder, and import them",
      folder.string());
}

absl::Status JoinCluster(const std::filesystem::path& folder, const std::string& cluster_id) {
  if (!IsMarked(folder)) return WriteFile(MarkOf(folder), cluster_id, {.sync = true});
  ASSIGN_OR_RETURN(const std::string joined, ReadFile(MarkOf(folder)));
  if (joined == cluster_id) return absl::OkStatus();
  return FailedPrecondition(
      "the data folder {} is the copy of another database; check --cluster, or use an empty folder",
      folder.string());
}

absl::Status CheckClusterFormat(std::uint64_t format) {
  if (format <= kStorageFormat) return absl::OkStatus();
  return FailedPrecondition(
      "the cluster has format {}, and this release reads up to {}; use a newer release", format,
      kStorageFormat);
}

}  // namespace wayfix
