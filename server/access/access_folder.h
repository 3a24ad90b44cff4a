#pragma once

#include <chrono>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "server/access/certificates.h"
#include "server/access/tokens.h"

namespace wayfix {

// What both ports need for TLS. The files have been checked.
struct TlsSetup {
  Identity server;
  std::string client_authority;  // Empty unless clients must show a certificate.
  std::filesystem::path certificate_file;
  std::filesystem::path key_file;
  std::filesystem::path authority_file;
  std::chrono::sys_seconds expiry;
};

// A site's certificates and grants. Its TLS files are named as in a Kubernetes secret.
class AccessFolder {
 public:
  explicit AccessFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path grants_file() const { return path_ / "tokens.yaml"; }
  std::filesystem::path authority_file() const { return path_ / "ca.crt"; }

  absl::StatusOr<TlsSetup> LoadTls(bool mutual) const;
  absl::StatusOr<std::vector<Grant>> ReadGrants() const;

  // Makes the folder and its authority if they are missing, and a new server certificate. Running
  // it again therefore renews the certificate, and clients need nothing new.
  absl::Status IssueServerCertificate(std::span<const std::string> hosts) const;
  absl::StatusOr<Identity> IssueClientCertificate(const std::string& name) const;

  // Returns the new token, which is kept nowhere.
  absl::StatusOr<std::string> AddGrant(Grant grant) const;
  absl::Status Revoke(const std::string& name) const;

 private:
  absl::StatusOr<Identity> ReadIdentity(const std::string& stem) const;

  std::filesystem::path path_;
};

// Writes STEM.crt and, for its owner's eyes only, STEM.key.
absl::Status WriteIdentity(const std::filesystem::path& stem, const Identity& identity);

}  // namespace wayfix
