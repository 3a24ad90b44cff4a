#include "server/wire/socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "common/status.h"

namespace wayfix {

absl::StatusOr<TlsContext> MakeTlsContext(const TlsSetup* tls) {
  if (tls == nullptr) return TlsContext();
  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  bool usable = SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1 &&
                SSL_CTX_use_certificate_chain_file(context, tls->certificate_file.c_str()) == 1 &&
                SSL_CTX_use_PrivateKey_file(context, tls->key_file.c_str(), SSL_FILETYPE_PEM) == 1;
  if (!tls->client_authority.empty()) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_session_id_context(context, reinterpret_cast<const unsigned char*>("wayfix"), 6);
    usable = usable && SSL_CTX_load_verify_file(context, tls->authority_file.c_str()) == 1;
  }
  if (!usable) return InvalidArgument("the TLS certificate, key or authority cannot be used");
  return owner;
}

Socket::Socket(int descriptor, SSL_CTX* tls)
    : descriptor_(descriptor),
      tls_(tls == nullptr ? nullptr : SSL_new(tls)),
      read_events_(POLLIN),
      write_events_(POLLOUT) {
  fcntl(descriptor_, F_SETFL, fcntl(descriptor_, F_GETFL) | O_NONBLOCK);
  if (tls_ != nullptr) {
    SSL_set_fd(tls_, descriptor_);
    SSL_set_accept_state(tls_);
  } else if (tls != nullptr) {
    shutdown(descriptor_, SHUT_RDWR);  // Never fall back to plaintext.
  }
}

Socket::~Socket() {
  if (tls_ != nullptr && SSL_is_init_finished(tls_) == 1) SSL_shutdown(tls_);
  SSL_free(tls_);
  close(descriptor_);
}

std::optional<std::size_t> Socket::Read(std::span<char> buffer) {
  read_events_ = POLLIN;
  if (tls_ == nullptr) {
    return Outcome(recv(descriptor_, buffer.data(), buffer.size(), 0), read_events_);
  }
  ERR_clear_error();
  return Outcome(SSL_read(tls_, buffer.data(), static_cast<int>(buffer.size())), read_events_);
}

std::optional<std::size_t> Socket::Write(std::string_view bytes) {
  write_events_ = POLLOUT;
  if (bytes.empty()) return 0;
  if (tls_ == nullptr) {
    return Outcome(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL), write_events_);
  }
  ERR_clear_error();
  return Outcome(SSL_write(tls_, bytes.data(), static_cast<int>(bytes.size())), write_events_);
}

bool Socket::has_buffered_input() const { return tls_ != nullptr && SSL_pending(tls_) > 0; }

std::optional<std::size_t> Socket::Outcome(long result, short& events) {
  if (result > 0) return result;
  if (tls_ == nullptr) {
    if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    return std::nullopt;
  }
  const int error = SSL_get_error(tls_, static_cast<int>(result));
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return std::nullopt;
  events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
  return 0;
}

}  // namespace wayfix
