// The input is an archive. It is imported as it is, and again with its checksum made right, as a
// forger would. Whatever is accepted must be exported unchanged.
#include <optional>
#include <vector>

#include "server/store/archive.h"
#include "server/store/catalog.h"
#include "server/store/check_records.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/memory_records.h"
#include "wayfix/storage/records.pb.h"

namespace wayfix::fuzz {
namespace {

constexpr std::string_view kMagic = "wayfix map\n";

std::vector<std::string> SplitEntries(std::string_view archive) {
  std::vector<std::string> entries;
  archive.remove_prefix(std::min(archive.size(), kMagic.size()));
  while (archive.size() > sizeof(std::uint64_t)) {
    const std::uint64_t length = DecodeNumber(archive);
    archive.remove_prefix(sizeof length);
    archive.remove_prefix(entries.emplace_back(archive.substr(0, length)).size());
  }
  return entries;
}

std::string Export(const RecordReader& records, MapId map) {
  std::string archive;
  Require(WriteArchive(records, map, [&](std::string_view piece) {
            archive += piece;
            return absl::OkStatus();
          }).ok());
  return archive;
}

std::string Reseal(std::string_view archive) {
  const MapId map{1};
  std::vector<Write> writes;
  for (const std::string& bytes : SplitEntries(archive)) {
    if (storage::ArchiveEntry entry; entry.ParseFromString(bytes) && entry.has_record()) {
      writes.push_back({.key = EncodeNumber(map.value) + entry.record().key(),
                        .value = entry.record().value(),
                        .version = 1});
    }
  }
  testing::MemoryRecords records;
  Require(records.Apply(writes, /*sync=*/false).ok());
  return Export(records, map);
}

// Empty if the archive is refused.
std::optional<std::string> ImportAndExport(Store store, std::string_view archive) {
  const absl::StatusOr<DraftMap> draft = BeginMap(store);
  Require(draft.ok());
  ArchiveReader reader(store, draft->id);
  const std::size_t cut = archive.size() / 3;
  if (!reader.Feed(archive.substr(0, cut)).ok() || !reader.Feed(archive.substr(cut)).ok() ||
      !reader.Finish().ok() || !CheckMapRecords(store.records(), draft->id).empty()) {
    return std::nullopt;
  }
  return Export(store.records(), draft->id);
}

}  // namespace

void Try(std::string_view input) {
  testing::OwnedStore owned;
  ImportAndExport(owned.store(), input);
  const std::string sealed = Reseal(input);
  Require(ImportAndExport(owned.store(), sealed).value_or(sealed) == sealed);
}

std::string Mutate(const std::string& input, Random& random) {
  std::vector<std::string> entries = SplitEntries(input);
  if (entries.empty() || random() % 10 == 0) return MutateBytes(input);
  std::string& chosen = entries[random() % entries.size()];
  chosen = MutateMessage(chosen, random);
  std::string archive(kMagic);
  for (const std::string& entry : entries) archive += EncodeNumber(entry.size()) + entry;
  return archive;
}

}  // namespace wayfix::fuzz
