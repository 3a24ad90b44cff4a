#pragma once

#include <memory>

#include "server/access/access_folder.h"
#include "server/access/address.h"
#include "server/access/gate.h"
#include "server/engine/engine.h"

namespace wayfix {

// The gRPC port: both services, health and reflection.
class RpcServer {
 public:
  // `tls` is null for plaintext. The engine and the gate must outlive the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const Address& address,
                                                          const TlsSetup* tls, Engine& engine,
                                                          Gate& gate);
  // Gives open calls a moment to end, then cuts them. Stop the engine first.
  ~RpcServer();

  int port() const { return port_; }
  void SetHealthy(bool healthy);

 private:
  struct Parts;

  RpcServer() = default;

  std::unique_ptr<Parts> parts_;
  int port_ = 0;
};

}  // namespace wayfix
