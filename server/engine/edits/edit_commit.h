#pragma once

#include <functional>

#include "server/engine/maps/open_map.h"

namespace wayfix {

// Reads from `records`, a snapshot, and writes the edit into `change`. May be run many times.
using BuildEdit = std::function<absl::Status(const RecordReader& records, ChangeSet& change)>;

// Commits an edit and shows it to the map's next frame. If robots keep changing the landmarks that
// the edit reads, their learning is paused until it is through.
absl::Status CommitEdit(OpenMap& map, const BuildEdit& build);

}  // namespace wayfix
