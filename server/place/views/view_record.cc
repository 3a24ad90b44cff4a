#include "server/place/views/view_record.h"

#include <algorithm>

#include "server/place/views/bytes.h"

namespace wayfix {
namespace {

constexpr std::uint64_t kIdsInRun = 256;
constexpr const char* kRunPrefix = "views/records/";

// Padding would make equal records differ in their bytes.
static_assert(sizeof(ViewRecord) == sizeof(ViewId) + sizeof(PartId) + 2 * sizeof(float) +
                                        sizeof(Survey::lookalikes) +
                                        sizeof(Survey::lookalike_scores) + sizeof(ViewCode));

}  // namespace

absl::StatusOr<std::vector<ViewRecord>> ReadViewRecords(const Manifest& manifest,
                                                        const PartStore& parts) {
  std::vector<ViewRecord> records;
  for (auto part = manifest.parts.lower_bound(kRunPrefix);
       part != manifest.parts.end() && part->first.starts_with(kRunPrefix); ++part) {
    ASSIGN_OR_RETURN(const std::string stored, ReadViewPart(manifest, parts, part->first));
    std::string_view rest = stored;
    for (ViewRecord record; bytes::Take(rest, record);) records.push_back(record);
    if (!rest.empty()) return DataLoss("model part {} is damaged", part->first);
  }
  return records;
}

absl::Status WriteViewRecords(std::span<const ViewRecord> records, PartStore& parts,
                              Manifest& manifest) {
  for (auto record = records.begin(); record != records.end();) {
    const std::uint64_t run = record->id.value / kIdsInRun;
    std::string stored;
    for (; record != records.end() && record->id.value / kIdsInRun == run; ++record) {
      bytes::Append(stored, *record);
      manifest.parts[fmt::format("views/patches/{}", record->id.value)] = record->patches;
    }
    // The fixed width makes the manifest's order that of the ids.
    ASSIGN_OR_RETURN(manifest.parts[fmt::format("{}{:020}", kRunPrefix, run)], parts.Write(stored));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadViewPart(const Manifest& manifest, const PartStore& parts,
                                         const std::string& name) {
  const auto part = manifest.parts.find(name);
  if (part == manifest.parts.end()) return DataLoss("model part {} is missing", name);
  absl::StatusOr<std::string> stored = parts.Read(part->second);
  if (!stored.ok()) return WithContext(stored.status(), "model part " + name);
  return stored;
}

}  // namespace wayfix
