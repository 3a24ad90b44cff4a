#include "server/app/check_command.h"

#include <vector>

#include "server/model/model.h"
#include "server/store/blobs.h"
#include "server/store/catalog.h"
#include "server/store/check_records.h"
#include "server/store/model_records.h"
#include "server/store/rocks_records.h"

namespace wayfix {
namespace {

absl::Status CheckModel(const RecordReader& records, MapId map, const ModelEntry& entry) {
  ASSIGN_OR_RETURN(const Manifest manifest, ReadManifest(records, map, entry));
  for (const auto& [name, id] : manifest.parts) {
    RETURN_IF_ERROR(WithContext(ReadBlob(records, map, id).status(), name));
  }
  const PartReader parts(BlobReader(records, map), std::make_shared<PartCache>(0));
  return Model::Load(manifest, parts).status();
}

// Reads every record, as an export does, including those that nothing refers to.
absl::Status ReadEveryRecord(const RecordReader& records, MapId map) {
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const absl::Status read =
        records.Scan(Key(map, static_cast<Kind>(letter)), {}, [](auto&&...) { return true; });
    RETURN_IF_ERROR(WithContext(read, fmt::format("records of kind '{}'", letter)));
  }
  return absl::OkStatus();
}

std::vector<std::string> CheckMap(const RecordReader& records, MapId map) {
  std::vector<std::string> problems = CheckMapRecords(records, map);
  const Models models = ReadModels(records, map).value_or(Models{});
  for (const std::optional<ModelEntry>& entry : {models.current, models.previous}) {
    if (!entry) continue;
    if (const absl::Status status = CheckModel(records, map, *entry); !status.ok()) {
      problems.push_back(fmt::format("model {}: {} (training from scratch replaces it)",
                                     entry->version, MessageOf(status)));
    }
  }
  if (const absl::Status read = ReadEveryRecord(records, map); !read.ok()) {
    problems.push_back(MessageOf(read));
  }
  return problems;
}

}  // namespace

absl::Status CheckDataFolder(const std::string& folder) {
  ASSIGN_OR_RETURN(const auto records, OpenRocksRecords(folder, {.read_only = true}));
  RETURN_IF_ERROR(WithContext(ReadEveryRecord(*records, kCatalog), "the list of maps"));
  ASSIGN_OR_RETURN(const auto catalog, ReadCatalog(*records));
  int damaged = 0;
  for (const auto& [name, map] : catalog) {
    const std::vector<std::string> problems = CheckMap(*records, map);
    fmt::print("{:?}: {}\n", name, problems.empty() ? "sound" : "DAMAGED");
    for (const std::string& problem : problems) fmt::print("  {:?}\n", problem);
    if (!problems.empty()) ++damaged;
  }
  if (catalog.empty()) fmt::print("There are no maps.\n");
  if (damaged > 0) return DataLoss("damage was found in {} of {} maps", damaged, catalog.size());
  return absl::OkStatus();
}

}  // namespace wayfix
