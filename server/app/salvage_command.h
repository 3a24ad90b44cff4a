#pragma once

#include <string>

#include <absl/status/status.h>

namespace wayfix {

// Copies what is whole in a data folder into a new one, and prints what was lost and what was kept.
// The damaged folder is not changed.
absl::Status SalvageDataFolder(const std::string& damaged, const std::string& new_folder);

}  // namespace wayfix
