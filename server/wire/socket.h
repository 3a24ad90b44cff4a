// An accepted TCP connection, with or without TLS, for both ports.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <absl/status/statusor.h>
#include <openssl/types.h>

#include "server/access/access_folder.h"

namespace wayfix {

using TlsContext = std::shared_ptr<SSL_CTX>;

// Null if `tls` is. A client's certificate is checked if there is one, and not yet demanded.
absl::StatusOr<TlsContext> MakeTlsContext(const TlsSetup* tls);

// Never blocks. The TLS handshake happens within the first reads and writes. For one thread.
class Socket {
 public:
  // Takes over `descriptor`. `tls` is null for plaintext.
  Socket(int descriptor, SSL_CTX* tls);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Each gives the number of bytes moved, or nothing once the connection is over. After a 0, poll
  // for the events below.
  std::optional<std::size_t> Read(std::span<char> buffer);
  std::optional<std::size_t> Write(std::string_view bytes);

  short read_events() const { return read_events_; }
  short write_events() const { return write_events_; }
  // Whether TLS holds bytes that poll cannot see.
  bool has_buffered_input() const;

  int descriptor() const { return descriptor_; }
  const SSL* tls() const { return tls_; }

 private:
  std::optional<std::size_t> Outcome(long result, short& events);

  const int descriptor_;
  SSL* const tls_;
  short read_events_;
  short write_events_;
};

}  // namespace wayfix
