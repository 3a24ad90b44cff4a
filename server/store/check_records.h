#pragma once

#include <string>
#include <vector>

#include "server/store/records.h"

namespace wayfix {

// Reads all of a map's views, topology and landmarks, and says what is damaged or does not fit
// together; nothing for a sound map. Models are not the user's data and are left out.
std::vector<std::string> CheckMapRecords(const RecordReader& records, MapId map);

}  // namespace wayfix
