// The guard between learning and the edits that move landmarks or the ground under them. Learning
// expects the epoch that its frame began in, and each such edit begins a new one.
#pragma once

#include "common/frame.h"
#include "server/store/change_set.h"

namespace wayfix {

struct Epoch {
  Version version = 0;
  // Unix time. Set by an edit that learning keeps overtaking; it lapses if the editor dies.
  Timestamp learning_paused_until{};
};

absl::StatusOr<Epoch> ReadEpoch(const RecordReader& records, MapId map);

void BeginEpoch(ChangeSet& change, Timestamp learning_paused_until = {});

}  // namespace wayfix
