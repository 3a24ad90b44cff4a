#pragma once

#include <string>

#include <absl/status/status.h>

namespace wayfix {

// Reads every record of a data folder, changing nothing, and prints what it finds. DataLoss if
// anything is damaged.
absl::Status CheckDataFolder(const std::string& folder);

}  // namespace wayfix
