#pragma once

#include <string>
#include <vector>

#include "server/store/records.h"

namespace wayfix {

// Copies every readable record of the list of maps, and of the maps that it names, into `to`, which
// is empty. Returns what could not be read.
absl::StatusOr<std::vector<std::string>> CopyReadableRecords(const RecordReader& from, Records& to);

}  // namespace wayfix
