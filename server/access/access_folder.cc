#include "server/access/access_folder.h"

#include <algorithm>
#include <utility>

#include "common/files.h"
#include "common/status.h"

namespace wayfix {

absl::Status WriteIdentity(const std::filesystem::path& stem, const Identity& identity) {
  RETURN_IF_ERROR(WriteFile(stem.string() + ".key", identity.key, {.secret = true, .sync = true}));
  return WriteFile(stem.string() + ".crt", identity.certificate, {.sync = true});
}

absl::StatusOr<Identity> AccessFolder::ReadIdentity(const std::string& stem) const {
  Identity identity;
  ASSIGN_OR_RETURN(identity.certificate, ReadFile(path_ / (stem + ".crt")));
  ASSIGN_OR_RETURN(identity.key, ReadFile(path_ / (stem + ".key")));
  return identity;
}

absl::StatusOr<TlsSetup> AccessFolder::LoadTls(bool mutual) const {
  TlsSetup tls{.certificate_file = path_ / "tls.crt",
               .key_file = path_ / "tls.key",
               .authority_file = authority_file()};
  ASSIGN_OR_RETURN(tls.server, ReadIdentity("tls"));
  const absl::StatusOr<std::chrono::sys_seconds> expiry = ExpiryOf(tls.server);
  RETURN_IF_ERROR(WithContext(expiry.status(), tls.certificate_file.string()));
  tls.expiry = *expiry;
  if (mutual) {
    ASSIGN_OR_RETURN(tls.client_authority, ReadFile(authority_file()));
    if (tls.client_authority.empty())
      return InvalidArgument("{} is empty", authority_file().string());
  }
  return tls;
}

absl::StatusOr<std::vector<Grant>> AccessFolder::ReadGrants() const {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(grants_file()));
  absl::StatusOr<std::vector<Grant>> grants = ParseGrants(text);
  RETURN_IF_ERROR(WithContext(grants.status(), grants_file().string()));
  return grants;
}

absl::Status AccessFolder::IssueServerCertificate(std::span<const std::string> hosts) const {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) return FailedPrecondition("cannot make {}: {}", path_.string(), error.message());
  const bool is_new = !std::filesystem::exists(authority_file(), error);
  if (is_new && std::filesystem::exists(path_ / "tls.key", error)) {
    return FailedPrecondition("{} holds a certificate from another authority", path_.string());
  }
  ASSIGN_OR_RETURN(const Identity authority, is_new ? MakeAuthority() : ReadIdentity("ca"));
  ASSIGN_OR_RETURN(const Identity server, CertifyServer(authority, hosts));
  if (is_new) RETURN_IF_ERROR(WriteIdentity(path_ / "ca", authority));
  return WriteIdentity(path_ / "tls", server);
}

absl::StatusOr<Identity> AccessFolder::IssueClientCertificate(const std::string& name) const {
  ASSIGN_OR_RETURN(const Identity authority, ReadIdentity("ca"));
  return CertifyClient(authority, name);
}

absl::StatusOr<std::string> AccessFolder::AddGrant(Grant grant) const {
  if (grant.name.empty()) return InvalidArgument("a token needs a name");
  absl::StatusOr<std::vector<Grant>> grants = ReadGrants();
  if (absl::IsNotFound(grants.status())) grants.emplace();
  RETURN_IF_ERROR(grants.status());
  if (std::ranges::count(*grants, grant.name, &Grant::name) > 0) {
    return AlreadyExists("there is already a token '{}'; revoke it first", grant.name);
  }
  ASSIGN_OR_RETURN(std::string token, MakeToken());
  grant.sha256 = HashToken(token);
  grants->push_back(std::move(grant));
  RETURN_IF_ERROR(WriteFile(grants_file(), FormatGrants(*grants), {.sync = true}));
  return token;
}

absl::Status AccessFolder::Revoke(const std::string& name) const {
  ASSIGN_OR_RETURN(std::vector<Grant> grants, ReadGrants());
  if (std::erase_if(grants, [&](const Grant& grant) { return grant.name == name; }) == 0) {
    return NotFound("there is no token '{}'", name);
  }
  return WriteFile(grants_file(), FormatGrants(grants), {.sync = true});
}

}  // namespace wayfix
