// Maps come and go whole: each is built without a name, and appears when it gets one.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/engine/limits.h"
#include "server/engine/maps/open_maps.h"
#include "server/store/archive.h"
#include "server/store/catalog.h"

namespace wayfix {

absl::StatusOr<std::shared_ptr<OpenMap>> CreateMap(OpenMaps& maps, const std::string& name,
                                                   const Limits& limits);

// Ends its streams and its training. The janitor takes back its space.
absl::Status DeleteMap(OpenMaps& maps, const std::string& name);

// Hands `send` an archive of the map as it stands now, whatever is written meanwhile.
absl::Status ExportMap(const OpenMap& map,
                       const std::function<absl::Status(std::string_view)>& send);

// An archive on its way in. For one thread.
class MapImport {
 public:
  // AlreadyExists if the name is taken, unless `replace`.
  static absl::StatusOr<std::unique_ptr<MapImport>> Begin(OpenMaps& maps, std::string name,
                                                          bool replace, const Limits& limits);

  absl::Status Feed(std::string_view bytes) { return archive_.Feed(bytes); }

  // Checks every record, and only then gives the map its name.
  absl::StatusOr<std::shared_ptr<OpenMap>> Finish();

 private:
  MapImport(OpenMaps& maps, std::string name, bool replace, const Limits& limits, DraftMap draft);

  OpenMaps& maps_;
  const std::string name_;
  const bool replace_;
  const Limits& limits_;
  const DraftMap draft_;
  ArchiveReader archive_;
};

}  // namespace wayfix
