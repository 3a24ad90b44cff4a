// The library's own view of a connection. Not installed: it includes gRPC.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/status.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

namespace wayfix::client {

class Channel {
 public:
  Channel(std::shared_ptr<grpc::Channel> transport, std::string token, std::string server,
          bool uses_tls);

  const std::shared_ptr<grpc::Channel>& transport() const { return transport_; }

  // A context for one call, with the token on it. A proxy sends calls of one `affinity`, a robot's
  // or a map's name, to one server.
  std::unique_ptr<grpc::ClientContext> NewContext(std::string_view affinity = {}) const;

  // Names the server in an Unavailable status, and says whether it could be reached.
  absl::Status Explain(const grpc::Status& status) const;

 private:
  std::shared_ptr<grpc::Channel> transport_;
  std::string token_;
  std::string server_;
  bool uses_tls_;
};

}  // namespace wayfix::client
