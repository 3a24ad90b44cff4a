// A site's own certificate authority, for networks that no public one will sign for. All in PEM.
#pragma once

#include <chrono>
#include <span>
#include <string>

#include <absl/status/statusor.h>

namespace wayfix {

struct Identity {
  std::string certificate;
  std::string key;
};

absl::StatusOr<Identity> MakeAuthority();

// `hosts` are the names and IP addresses by which clients reach the server.
absl::StatusOr<Identity> CertifyServer(const Identity& authority,
                                       std::span<const std::string> hosts);
absl::StatusOr<Identity> CertifyClient(const Identity& authority, const std::string& name);

// Also checks that the key belongs to the certificate.
absl::StatusOr<std::chrono::sys_seconds> ExpiryOf(const Identity& identity);

}  // namespace wayfix
