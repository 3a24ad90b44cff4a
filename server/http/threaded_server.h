#pragma once

#include <httplib.h>

#include <chrono>

#include "server/wire/connection_threads.h"
#include "server/wire/socket.h"

namespace wayfix {

// cpp-httplib's server, with connections that cannot keep a probe waiting. The library's own share
// a few threads, and may take any time and memory over their headers. Here each has a thread, one
// request, and a limit on both; and when there are too many, the oldest goes.
class ThreadedServer : public httplib::Server {
 public:
  // `tls` is null for plaintext. `patience` is for a body or an answer as a whole.
  ThreadedServer(TlsContext tls, std::chrono::seconds patience);

  // Call it once bound. The library leaves room for only five connections to wait for it.
  void WidenBacklog() { ::listen(svr_sock_, SOMAXCONN); }

 private:
  bool process_and_close_socket(socket_t descriptor) override;
  void Serve(int descriptor);

  const TlsContext tls_;
  const std::chrono::seconds patience_;
  ConnectionThreads connections_;
};

}  // namespace wayfix
