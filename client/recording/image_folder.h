#pragma once

#include <filesystem>
#include <string>

#include "client/recording/recording.h"

namespace wayfix::client {

// Adds the pictures that lie in `folder` itself as frames, named `prefix` and the file's name.
// Depth, disparity and right images among them become their range, and never frames. In a place's
// folder, "left" and "right" are ways to look and not a pair.
absl::Status AddImageFolder(const std::filesystem::path& folder, const std::string& prefix,
                            const std::string& place, Recording& recording);

}  // namespace wayfix::client
