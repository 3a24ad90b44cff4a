#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "server/access/access_folder.h"
#include "server/access/address.h"
#include "server/access/gate.h"
#include "server/metrics/metrics.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace wayfix {

// What the HTTP port serves from. All of it must outlive the server.
struct HttpBackend {
  Engine& engine;
  Metrics& metrics;
  Gate& gate;
  std::function<bool()> ready;
};

// The HTTP port: /readyz, /metrics and the web page. Nothing here changes a map.
class HttpServer {
 public:
  // `tls` is null for plaintext.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address,
                                                           const TlsSetup* tls,
                                                           const HttpBackend& backend);
  ~HttpServer();

  int port() const { return port_; }

 private:
  HttpServer(std::unique_ptr<httplib::Server> server, int port);

  const std::unique_ptr<httplib::Server> server_;
  const int port_;
  std::jthread thread_;
};

// Asks a server on this machine for /readyz, as a container's health check does.
absl::Status ProbeReadiness(const Address& address, bool tls);

}  // namespace wayfix
