// Who may do what. The file of grants holds only hashes, so reading it gives nobody access.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace wayfix {

// Each may do all that the one before it may.
enum class Role { kRead, kLearn, kAdmin };

inline constexpr std::array<std::string_view, 3> kRoleNames = {"read", "learn", "admin"};

inline std::string_view NameOf(Role role) { return kRoleNames[static_cast<int>(role)]; }
absl::StatusOr<Role> RoleNamed(std::string_view name);

struct Grant {
  bool Covers(std::string_view map) const;

  std::string name;
  Role role = Role::kRead;
  std::vector<std::string> maps;  // Empty means all.
  std::string sha256;             // Of the token, in hex.
};

// 256 random bits, which is why one plain hash is enough.
absl::StatusOr<std::string> MakeToken();
std::string HashToken(std::string_view token);

absl::StatusOr<std::vector<Grant>> ParseGrants(const std::string& yaml);
std::string FormatGrants(const std::vector<Grant>& grants);

}  // namespace wayfix
