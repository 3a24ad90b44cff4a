#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "server/access/tokens.h"

namespace wayfix {

// Decides what a token may do. It follows the file of grants, so a revocation takes effect within a
// second; a file that cannot be read lets nobody in. Thread-safe.
class Gate {
 public:
  // Lets everyone do everything, as suits loopback.
  Gate() = default;
  static absl::StatusOr<std::unique_ptr<Gate>> Following(std::filesystem::path grants_file);

  bool is_open() const { return file_.empty(); }

  // Unauthenticated or PermissionDenied unless the token has `role`, and covers `map` if given.
  absl::StatusOr<std::shared_ptr<const Grant>> Admit(std::string_view token, Role role,
                                                     std::optional<std::string_view> map = {});

 private:
  absl::Status Reload();
  std::shared_ptr<const Grant> Identify(std::string_view token);

  std::filesystem::path file_;

  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_reload_;
  absl::StatusOr<std::string> text_;
  std::unordered_map<std::string, std::shared_ptr<const Grant>> grants_by_hash_;
};

// The token in an Authorization header: a bearer's, or the password that a browser asked for.
std::string TokenOf(std::string_view authorization);

}  // namespace wayfix
