#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

namespace wayfix::client {

struct ConnectionOptions {
  // HOST:PORT. TLS is used unless the host is loopback and no certificate is named below.
  std::string server = "127.0.0.1:50051";
  // The authority that signed the server's certificate, as PEM. Empty trusts the system's.
  std::filesystem::path ca_file;
  // For mutual TLS: both or neither.
  std::filesystem::path cert_file;
  std::filesystem::path key_file;
  // Sent with every call. `token_file` wins over `token`.
  std::string token;
  std::filesystem::path token_file;
  // No TLS, wherever the server is. Anyone on the way can read the frames and the token.
  bool plaintext = false;
  // The connection is dropped once data or a ping has gone unacknowledged for this long.
  std::chrono::milliseconds silence_timeout{20'000};

  // The defaults, overridden by WAYFIX_SERVER, WAYFIX_CA_FILE, WAYFIX_CERT_FILE, WAYFIX_KEY_FILE,
  // WAYFIX_TOKEN, WAYFIX_TOKEN_FILE and WAYFIX_PLAINTEXT=1.
  static ConnectionOptions FromEnvironment();

  bool UsesTls() const;
};

class Channel;

// One network connection to a server, shared by its copies and by the clients made from it.
using Connection = std::shared_ptr<const Channel>;

// Checks the options and reads their files. The first call is what reaches the server, and ends
// with Unavailable if it cannot.
absl::StatusOr<Connection> Connect(const ConnectionOptions& options);

}  // namespace wayfix::client
