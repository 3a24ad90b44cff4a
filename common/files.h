#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace wayfix {

// Errors name the path and the system's reason.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Readers see the old content or the new, never a part.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content,
                       std::filesystem::perms permissions = std::filesystem::perms{0644});

}  // namespace wayfix
