// The names of maps. A map is built without one, and becomes visible, whole, when it gets it.
#pragma once

#include <map>
#include <string>

#include "server/store/store.h"

namespace wayfix {

absl::StatusOr<std::map<std::string, MapId>> ReadCatalog(const RecordReader& records);

// The highest id that a map has had.
absl::StatusOr<MapId> ReadLastMap(const RecordReader& records);

// A map that has an id but no name yet. Unless it is published, EraseDebris removes it.
struct DraftMap {
  MapId id;
  Version debris_version = 0;
  Lease lease;
};

absl::StatusOr<DraftMap> BeginMap(Store store);

// AlreadyExists if the name is taken, unless `replace`: the old map then becomes debris.
absl::Status PublishMap(Store store, const DraftMap& draft, const std::string& name, bool replace);

// Takes the name away, which makes the map debris.
absl::Status UnpublishMap(Store store, const std::string& name);

// Erases deleted maps and abandoned drafts, except those that a job is still writing to.
absl::Status EraseDebris(Store store);

}  // namespace wayfix
