#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace wayfix {

// Errors name the path and the system's reason.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

struct WriteFileOptions {
  bool secret = false;  // Only the owner may read it.
  bool sync = false;    // A power cut too leaves the old content or the new.
};

// Readers see the old content or the new, never a part.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content,
                       const WriteFileOptions& options = {});

}  // namespace wayfix
