// What `wayfix-server access` does. Secrets go to standard output, once, and notes to standard
// error.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

namespace wayfix {

struct AccessArguments {
  std::string folder;
  std::string name;
  std::string role;
  std::vector<std::string> hosts;
  std::vector<std::string> maps;
};

absl::Status InitAccess(const AccessArguments& arguments);
absl::Status GrantAccess(const AccessArguments& arguments);
absl::Status RevokeAccess(const AccessArguments& arguments);
absl::Status ListAccess(const AccessArguments& arguments);
absl::Status CertifyAccess(const AccessArguments& arguments);

}  // namespace wayfix
