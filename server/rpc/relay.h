#pragma once

#include <memory>
#include <thread>
#include <vector>

#include <grpcpp/server.h>

#include "server/access/address.h"
#include "server/rpc/calls.h"
#include "server/wire/connection_threads.h"
#include "server/wire/socket.h"

namespace wayfix {

// Listens on the gRPC port, ends TLS, and carries each connection to gRPC through a FlowMeter.
class Relay {
 public:
  // `tls` is null for plaintext. The server and the backend must outlive the relay.
  static absl::StatusOr<std::unique_ptr<Relay>> Start(const Address& address, const TlsSetup* tls,
                                                      grpc::Server& server, Backend backend);
  // Cuts the connections that are left.
  ~Relay() { StopAccepting(); }

  // After this, the server may be shut down.
  void StopAccepting();

  int port() const { return port_; }

 private:
  Relay(TlsContext tls, grpc::Server& server, Backend backend);

  absl::Status Listen(const Address& address);
  void Accept(int listener, const std::stop_token& stop);
  void Carry(int descriptor, const ConnectionThreads::SpareWhile& spare_while);

  const TlsContext tls_;
  const Backend backend_;
  std::mutex mutex_;
  grpc::Server* server_;  // Null once it takes no more connections.
  int port_ = 0;
  ConnectionThreads connections_;
  std::vector<std::jthread> listeners_;
};

}  // namespace wayfix
