#include "server/access/gate.h"

#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include "common/files.h"
#include "common/status.h"
#include "server/log/log.h"

namespace wayfix {

absl::StatusOr<std::unique_ptr<Gate>> Gate::Following(std::filesystem::path grants_file) {
  auto gate = std::make_unique<Gate>();
  gate->file_ = std::move(grants_file);
  RETURN_IF_ERROR(gate->Reload());
  return gate;
}

// Reports each fault once.
absl::Status Gate::Reload() {
  absl::StatusOr<std::string> text = ReadFile(file_);
  if (text == text_) return absl::OkStatus();
  text_ = std::move(text);
  grants_by_hash_.clear();
  RETURN_IF_ERROR(text_.status());
  const absl::StatusOr<std::vector<Grant>> grants = ParseGrants(*text_);
  RETURN_IF_ERROR(WithContext(grants.status(), file_.string()));
  for (const Grant& grant : *grants) grants_by_hash_[grant.sha256] = std::make_shared<Grant>(grant);
  return absl::OkStatus();
}

std::shared_ptr<const Grant> Gate::Identify(std::string_view token) {
  static const auto kEveryone = std::make_shared<const Grant>(Grant{.role = Role::kAdmin});
  if (is_open()) return kEveryone;
  const std::string hash = HashToken(token);
  const std::lock_guard lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= next_reload_) {
    next_reload_ = now + std::chrono::milliseconds(500);
    if (const absl::Status loaded = Reload(); !loaded.ok()) {
      Log(Severity::kError, "every token is refused", {{"error", MessageOf(loaded)}});
    }
  }
  const auto found = grants_by_hash_.find(hash);
  return found == grants_by_hash_.end() ? nullptr : found->second;
}

absl::StatusOr<std::shared_ptr<const Grant>> Gate::Admit(std::string_view token, Role role,
                                                         std::optional<std::string_view> map) {
  if (token.empty() && !is_open()) return Unauthenticated("this server needs a token");
  std::shared_ptr<const Grant> grant = Identify(token);
  if (!grant) return Unauthenticated("the token is unknown, or has been revoked");
  if (grant->role < role) {
    return PermissionDenied("this needs the role {}; token '{}' has {}", NameOf(role), grant->name,
                            NameOf(grant->role));
  }
  if (map && !grant->Covers(*map)) {
    return PermissionDenied("token '{}' is not for that map", grant->name);
  }
  return grant;
}

std::string TokenOf(std::string_view authorization) {
  const std::size_t space = authorization.find(' ');
  if (space == std::string_view::npos) return "";
  const std::string scheme(authorization.substr(0, space));
  std::string credentials(authorization.substr(space + 1));
  if (absl::EqualsIgnoreCase(scheme, "bearer")) return credentials;
  std::string pair;
  if (!absl::EqualsIgnoreCase(scheme, "basic") || !absl::Base64Unescape(credentials, &pair))
    return "";
  return pair.substr(pair.find(':') + 1);
}

}  // namespace wayfix
