#include "server/access/tokens.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <yaml-cpp/yaml.h>

#include "common/status.h"

namespace wayfix {
namespace {

template <std::size_t kSize>
std::string Hex(const std::array<unsigned char, kSize>& bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

absl::StatusOr<Grant> ParseGrant(const YAML::Node& entry) {
  const int line = entry.Mark().line + 1;
  // A misspelt "maps" would grant every map.
  for (const auto& field : entry) {
    const auto key = field.first.as<std::string>();
    if (key != "name" && key != "role" && key != "maps" && key != "sha256") {
      return InvalidArgument("line {}: a token has only name, role, maps and sha256", line);
    }
  }
  Grant grant{.name = entry["name"].as<std::string>(""),
              .sha256 = absl::AsciiStrToLower(entry["sha256"].as<std::string>(""))};
  if (grant.name.empty() || grant.sha256.size() != std::size_t{2} * SHA256_DIGEST_LENGTH) {
    return InvalidArgument("line {}: a token needs a name and a sha256 of 64 digits", line);
  }
  ASSIGN_OR_RETURN(grant.role, RoleNamed(entry["role"].as<std::string>("")));
  if (entry["maps"]) {
    grant.maps = entry["maps"].as<std::vector<std::string>>();
    if (grant.maps.empty()) return InvalidArgument("line {}: leave maps out to mean all", line);
  }
  return grant;
}

}  // namespace

absl::StatusOr<Role> RoleNamed(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, absl::AsciiStrToLower(std::string(name)));
  if (found == kRoleNames.end()) return InvalidArgument("a role must be read, learn or admin");
  return static_cast<Role>(found - kRoleNames.begin());
}

bool Grant::Covers(std::string_view map) const {
  return maps.empty() || std::ranges::find(maps, map) != maps.end();
}

absl::StatusOr<std::string> MakeToken() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) return Internal("no random numbers to be had");
  return "wayfix_" + Hex(bytes);
}

std::string HashToken(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return Hex(digest);
}

absl::StatusOr<std::vector<Grant>> ParseGrants(const std::string& yaml) try {
  const YAML::Node list = YAML::Load(yaml);
  if (!list.IsNull() && !list.IsSequence()) return InvalidArgument("it must be a list of tokens");
  std::vector<Grant> grants;
  for (const YAML::Node& entry : list) {
    ASSIGN_OR_RETURN(grants.emplace_back(), ParseGrant(entry));
  }
  return grants;
} catch (const YAML::Exception& error) {
  // Its own message may quote the file, into which someone may have pasted a token.
  return InvalidArgument("line {} is not the YAML of a token", error.mark.line + 1);
}

std::string FormatGrants(const std::vector<Grant>& grants) {
  YAML::Node list(YAML::NodeType::Sequence);
  for (const Grant& grant : grants) {
    YAML::Node entry;
    entry["name"] = grant.name;
    entry["role"] = std::string(NameOf(grant.role));
    if (!grant.maps.empty()) entry["maps"] = grant.maps;
    entry["sha256"] = grant.sha256;
    list.push_back(entry);
  }
  return YAML::Dump(list) + "\n";
}

}  // namespace wayfix
