#include "server/rpc/relay.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <utility>

#include <grpcpp/server_posix.h>
#include <grpcpp/version_info.h>
#include <openssl/ssl.h>

#include "common/sleep.h"
#include "server/rpc/flow_meter.h"

namespace wayfix {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kStackBytes = 256 << 10;
// Beyond one for each stream.
constexpr std::size_t kSpareConnections = 1024;

void TurnOn(int descriptor, int level, int option, int value = 1) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

// gRPC's clients insist that TLS has agreed on HTTP/2.
int ChooseHttp2(SSL* /*tls*/, const unsigned char** chosen, unsigned char* length,
                const unsigned char* offered, unsigned offered_length, void* /*argument*/) {
  static constexpr std::array<unsigned char, 3> kHttp2 = {2, 'h', '2'};
  unsigned char* match = nullptr;
  if (SSL_select_next_proto(&match, length, kHttp2.data(), kHttp2.size(), offered,
                            offered_length) != OPENSSL_NPN_NEGOTIATED) {
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  }
  *chosen = match;
  return SSL_TLSEXT_ERR_OK;
}

// Writes what the socket will take, and removes it from `bytes`. False if the connection is over.
bool Flush(Socket& socket, std::string_view& bytes) {
  while (!bytes.empty()) {
    const std::optional<std::size_t> written = socket.Write(bytes);
    if (!written) return false;
    if (*written == 0) break;
    bytes.remove_prefix(*written);
  }
  return true;
}

// What gRPC will call the peer when it is handed the second of these connected sockets.
std::string NamePeer(const std::array<int, 2>& ends) {
#if GRPC_CPP_VERSION_MINOR > 51
  // It goes by the first socket's address. Binding to none makes Linux choose five hex digits.
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(ends[0], generic, sizeof address.sun_family) == 0) getsockname(ends[0], generic, &size);
  return fmt::format("unix-abstract:{}", &address.sun_path[1]);
#else
  return fmt::format("fd:{}", ends[1]);
#endif
}

// Runs until either side closes. A side is read only when its last bytes have been passed on.
void Pump(Socket& client, Socket& server, int wakeups, FlowMeter& meter) {
  constexpr int kReviewMs = 1000;
  constexpr std::size_t kChunkBytes = 64 << 10;
  // Left uninitialised, so that a quiet connection never touches most of their pages.
  std::array<char, kChunkBytes> from_client;
  std::array<char, kChunkBytes> from_server;
  std::string_view to_server;
  std::string to_client;
  Clock::time_point next_review = Clock::now();
  while (true) {
    const auto events = [](const Socket& socket, bool reads, bool writes) {
      return static_cast<short>((reads ? socket.read_events() : 0) |
                                (writes ? socket.write_events() : 0));
    };
    std::array<pollfd, 3> polled = {
        {{client.descriptor(), events(client, to_server.empty(), !to_client.empty()), 0},
         {server.descriptor(), events(server, to_client.empty(), !to_server.empty()), 0},
         {wakeups, POLLIN, 0}}};
    const bool buffered = to_server.empty() && client.has_buffered_input();
    poll(polled.data(), polled.size(), buffered ? 0 : kReviewMs);
    if ((polled[0].revents & (POLLERR | POLLHUP)) != 0) return;
    if ((polled[1].revents & POLLHUP) != 0 && !to_client.empty() && polled[0].revents == 0) return;

    if (to_server.empty() && (buffered || polled[0].revents != 0)) {
      const std::optional<std::size_t> count = client.Read(from_client);
      if (!count) return;
      to_server = {from_client.data(), *count};
      if (!meter.FromClient(to_server)) return;
    }
    // What gRPC said before it closed must still reach the client.
    if (!Flush(server, to_server)) to_server = {};

    if (to_client.empty() && polled[1].revents != 0) {
      const std::optional<std::size_t> count = server.Read(from_server);
      if (!count) return;
      meter.FromServer({from_server.data(), *count}, to_client);
    }
    if (polled[2].revents != 0 || Clock::now() >= next_review) {
      eventfd_t count = 0;
      eventfd_read(wakeups, &count);
      if (!meter.Review(to_client)) return;
      next_review = Clock::now() + std::chrono::milliseconds(kReviewMs);
    }
    std::string_view unsent = to_client;
    if (!Flush(client, unsent)) return;
    to_client.erase(0, to_client.size() - unsent.size());
    if (to_client.empty() && to_client.capacity() > kChunkBytes) to_client.shrink_to_fit();
  }
}

}  // namespace

Relay::Relay(TlsContext tls, grpc::Server& server, Backend backend)
    : tls_(std::move(tls)),
      backend_(backend),
      server_(&server),
      connections_("relay", kStackBytes, backend.engine.limits().streams + kSpareConnections,
                   std::bind_front(&Relay::Carry, this)) {}

absl::StatusOr<std::unique_ptr<Relay>> Relay::Start(const Address& address, const TlsSetup* tls,
                                                    grpc::Server& server, Backend backend) {
  ASSIGN_OR_RETURN(TlsContext context, MakeTlsContext(tls));
  if (tls != nullptr) {
    SSL_CTX_set_alpn_select_cb(context.get(), ChooseHttp2, nullptr);
    if (!tls->client_authority.empty()) {
      SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    }
  }
  std::unique_ptr<Relay> relay(new Relay(std::move(context), server, backend));
  RETURN_IF_ERROR(relay->Listen(address));
  return relay;
}

absl::Status Relay::Listen(const Address& address) {
  port_ = address.port;
  bool in_use = false;
  // Either wildcard means every address of both families, where the machine has both.
  const bool anywhere = address.host == "0.0.0.0" || address.host == "::";
  for (const std::string& host :
       anywhere ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{address.host}) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (!listeners_.empty() || getaddrinfo(host.c_str(), "0", &hints, &found) != 0) continue;
    for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
      const auto listener =
          std::make_shared<Socket>(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), nullptr);
      const int descriptor = listener->descriptor();
      TurnOn(descriptor, SOL_SOCKET, SO_REUSEADDR);
      if (each->ai_family == AF_INET6) TurnOn(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
      // Both families keep the port at the same offset.
      in_port_t& port = reinterpret_cast<sockaddr_in*>(each->ai_addr)->sin_port;
      port = htons(port_);
      socklen_t length = each->ai_addrlen;
      if (bind(descriptor, each->ai_addr, length) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        in_use = in_use || (errno == EADDRINUSE && listeners_.empty());
        continue;
      }
      getsockname(descriptor, each->ai_addr, &length);
      port_ = ntohs(port);
      listeners_.emplace_back(
          [this, listener](const std::stop_token& stop) { Accept(listener->descriptor(), stop); });
    }
    freeaddrinfo(found);
  }
  if (!listeners_.empty() && !in_use) return absl::OkStatus();
  return Unavailable(
      "cannot listen on {}: the port is in use, or the address is not this machine's",
      address.ToString());
}

void Relay::StopAccepting() {
  listeners_.clear();
  const std::lock_guard lock(mutex_);
  server_ = nullptr;
}

void Relay::Accept(int listener, const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [listener] { shutdown(listener, SHUT_RDWR); });
  while (!stop.stop_requested()) {
    pollfd polled{listener, POLLIN, 0};
    poll(&polled, 1, -1);
    if (const int descriptor = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC); descriptor >= 0) {
      connections_.Add(descriptor);
    } else {
      SleepFor(std::chrono::milliseconds(10), stop);  // Descriptors may have run out.
    }
  }
}

void Relay::Carry(int descriptor, const ConnectionThreads::SpareWhile& spare_while) {
  TurnOn(descriptor, IPPROTO_TCP, TCP_NODELAY);
  Socket client(descriptor, tls_.get());
  const auto wakeups = std::make_shared<Socket>(eventfd(0, EFD_CLOEXEC), nullptr);
  std::array<int, 2> ends{};
  if (wakeups->descriptor() < 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return;
  }
  Socket server(ends[0], nullptr);
  const std::string peer = NamePeer(ends);
  {
    const std::lock_guard lock(mutex_);
    if (server_ == nullptr) {
      close(ends[1]);
      return;
    }
    grpc::AddInsecureChannelFromFd(server_, ends[1]);
  }
  Engine& engine = backend_.engine;
  spare_while([this, peer] { return backend_.arrivals.PacingOf(peer).has_value(); });
  FlowMeter meter(peer, engine.limits(), engine.workers().memory().arriving, backend_.arrivals,
                  [wakeups] { eventfd_write(wakeups->descriptor(), 1); });
  Pump(client, server, wakeups->descriptor(), meter);
}

}  // namespace wayfix
