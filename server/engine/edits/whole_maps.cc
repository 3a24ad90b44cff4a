#include "server/engine/edits/whole_maps.h"

#include <utility>

#include "server/log/log.h"
#include "server/store/check_records.h"

namespace wayfix {
namespace {

absl::StatusOr<DraftMap> BeginNamed(OpenMaps& maps, const std::string& name, bool replace,
                                    const Limits& limits) {
  RETURN_IF_ERROR(limits.CheckName("the map's name", name));
  if (!replace && maps.FindLatest(name).ok())
    return AlreadyExists("there is already a map '{}'", name);
  return BeginMap(maps.store());
}

absl::StatusOr<std::shared_ptr<OpenMap>> Publish(OpenMaps& maps, const DraftMap& draft,
                                                 const std::string& name, bool replace) {
  RETURN_IF_ERROR(PublishMap(maps.store(), draft, name, replace));
  Log(Severity::kInfo, "map created", {{"map", name}});
  RETURN_IF_ERROR(maps.FollowCatalog());
  return maps.Find(name);
}

}  // namespace

absl::StatusOr<std::shared_ptr<OpenMap>> CreateMap(OpenMaps& maps, const std::string& name,
                                                   const Limits& limits) {
  ASSIGN_OR_RETURN(const DraftMap draft, BeginNamed(maps, name, /*replace=*/false, limits));
  return Publish(maps, draft, name, /*replace=*/false);
}

absl::Status DeleteMap(OpenMaps& maps, const std::string& name) {
  RETURN_IF_ERROR(maps.FindLatest(name).status());
  RETURN_IF_ERROR(UnpublishMap(maps.store(), name));
  Log(Severity::kInfo, "map deleted", {{"map", name}});
  return maps.FollowCatalog();
}

absl::Status ExportMap(const OpenMap& map,
                       const std::function<absl::Status(std::string_view)>& send) {
  const std::unique_ptr<const RecordReader> records = map.store().records().Snapshot();
  // An erased map would pass for an empty one.
  ASSIGN_OR_RETURN(const Record head, records->Get(Key(map.id(), Kind::kHead)));
  if (head.version == 0) return NotFound("map '{}' has been deleted", map.name());
  return WriteArchive(*records, map.id(), send);
}

absl::StatusOr<std::unique_ptr<MapImport>> MapImport::Begin(OpenMaps& maps, std::string name,
                                                            bool replace, const Limits& limits) {
  ASSIGN_OR_RETURN(DraftMap draft, BeginNamed(maps, name, replace, limits));
  return std::unique_ptr<MapImport>(
      new MapImport(maps, std::move(name), replace, limits, std::move(draft)));
}

MapImport::MapImport(OpenMaps& maps, std::string name, bool replace, const Limits& limits,
                     DraftMap draft)
    : maps_(maps),
      name_(std::move(name)),
      replace_(replace),
      limits_(limits),
      draft_(std::move(draft)),
      archive_(maps.store(), draft_.id) {}

absl::StatusOr<std::shared_ptr<OpenMap>> MapImport::Finish() {
  RETURN_IF_ERROR(archive_.Finish());
  const Records& records = maps_.store().records();
  if (const auto problems = CheckMapRecords(records, draft_.id); !problems.empty()) {
    return InvalidArgument("the archive holds a damaged map: {}", problems.front());
  }
  ASSIGN_OR_RETURN(const Topology topology, ReadTopology(records, draft_.id));
  ASSIGN_OR_RETURN(const auto views, ReadViews(records, draft_.id));
  RETURN_IF_ERROR(CheckCount("places", topology.places.size(), limits_.places));
  RETURN_IF_ERROR(CheckCount("views", views.size(), limits_.views));
  return Publish(maps_, draft_, name_, replace_);
}

}  // namespace wayfix
