#include "server/app/access_commands.h"

#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/status.h"
#include "server/access/access_folder.h"

namespace wayfix {

absl::Status InitAccess(const AccessArguments& arguments) {
  const AccessFolder folder(arguments.folder);
  RETURN_IF_ERROR(folder.IssueServerCertificate(arguments.hosts));
  if (!absl::IsNotFound(folder.ReadGrants().status())) {
    fmt::print(stderr,
               "Renewed the certificate, and kept the tokens. Restart the server to use it.\n");
    return absl::OkStatus();
  }
  fmt::print(stderr, "Made a certificate and three tokens. The tokens are shown only now:\n\n");
  for (const Grant& grant :
       {Grant{"admin", Role::kAdmin}, Grant{"robot", Role::kLearn}, Grant{"viewer", Role::kRead}}) {
    ASSIGN_OR_RETURN(const std::string token, folder.AddGrant(grant));
    fmt::print("{:<8}{}\n", grant.name, token);
  }
  std::fflush(stdout);
  fmt::print(stderr,
             "\nServer:   wayfix-server --access {} --listen 0.0.0.0:50051 --http 0.0.0.0:9464\n"
             "Clients:  copy {}, and set WAYFIX_SERVER, WAYFIX_CA_FILE and WAYFIX_TOKEN\n",
             arguments.folder, folder.authority_file().string());
  return absl::OkStatus();
}

absl::Status GrantAccess(const AccessArguments& arguments) {
  ASSIGN_OR_RETURN(const Role role, RoleNamed(arguments.role));
  ASSIGN_OR_RETURN(const std::string token,
                   AccessFolder(arguments.folder).AddGrant({arguments.name, role, arguments.maps}));
  fmt::print("{}\n", token);
  return absl::OkStatus();
}

absl::Status RevokeAccess(const AccessArguments& arguments) {
  return AccessFolder(arguments.folder).Revoke(arguments.name);
}

absl::Status ListAccess(const AccessArguments& arguments) {
  ASSIGN_OR_RETURN(const std::vector<Grant> grants, AccessFolder(arguments.folder).ReadGrants());
  for (const Grant& grant : grants) {
    fmt::print("{:<24}{:<8}{}\n", grant.name, NameOf(grant.role),
               grant.maps.empty() ? "every map" : fmt::format("{:?}", fmt::join(grant.maps, ", ")));
  }
  return absl::OkStatus();
}

absl::Status CertifyAccess(const AccessArguments& arguments) {
  const std::filesystem::path stem = arguments.name;
  for (const char* extension : {".crt", ".key"}) {
    if (std::error_code ignored; std::filesystem::exists(arguments.name + extension, ignored)) {
      return AlreadyExists("{}{} is there already", arguments.name, extension);
    }
  }
  ASSIGN_OR_RETURN(const Identity identity,
                   AccessFolder(arguments.folder).IssueClientCertificate(stem.filename()));
  RETURN_IF_ERROR(WriteIdentity(stem, identity));
  fmt::print(stderr, "Wrote {0}.crt and {0}.key\n", arguments.name);
  return absl::OkStatus();
}

}  // namespace wayfix
