#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "client/sdk/connection.h"

namespace wayfix::client {

// A wayfix-server on free loopback ports. It stops with this object, or with the process.
class OwnServer {
 public:
  // Runs the wayfix-server that lies beside this program, with its data and log in `folder`, and
  // returns once it answers.
  static absl::StatusOr<std::unique_ptr<OwnServer>> Start(const std::filesystem::path& folder);

  OwnServer(const OwnServer&) = delete;
  OwnServer& operator=(const OwnServer&) = delete;
  ~OwnServer();

  const Connection& connection() const { return connection_; }
  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }

 private:
  OwnServer() = default;

  absl::Status AwaitAnswer(const std::filesystem::path& log);

  pid_t process_ = 0;
  std::string address_;
  std::string http_address_;
  Connection connection_;
};

}  // namespace wayfix::client
