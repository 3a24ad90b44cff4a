#include "tests/client/sdk/faulty_proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace wayfix::testing {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr* Generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

int NewSocket() {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return descriptor;
}

}  // namespace

FaultyProxy::FaultyProxy(const std::string& server)
    : server_port_(std::stoi(server.substr(server.rfind(':') + 1))), listener_(NewSocket()) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  if (bind(listener_, Generic(address), size) != 0 || listen(listener_, 8) != 0 ||
      getsockname(listener_, Generic(address), &size) != 0) {
    std::abort();
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  acceptor_ = std::jthread([this] { Accept(); });
}

FaultyProxy::~FaultyProxy() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  Cut();
  for (Link& link : links_) {
    link.upstream.join();
    link.downstream.join();
  }
  for (const Link& link : links_) {
    close(link.client);
    close(link.server);
  }
}

int FaultyProxy::connections() const {
  const std::lock_guard lock(mutex_);
  return links_.size();
}

void FaultyProxy::Stall() {
  const std::lock_guard lock(mutex_);
  stalled_ = true;
  for (Link& link : links_) link.stalled = true;
}

void FaultyProxy::Restore() {
  const std::lock_guard lock(mutex_);
  stalled_ = false;
}

void FaultyProxy::Cut() {
  const std::lock_guard lock(mutex_);
  for (const Link& link : links_) {
    shutdown(link.client, SHUT_RDWR);
    shutdown(link.server, SHUT_RDWR);
  }
}

void FaultyProxy::CutAfter(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  bytes_until_cut_ = bytes;
}

void FaultyProxy::Accept() {
  for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::lock_guard lock(mutex_);
    Link& link = links_.emplace_back(client, NewSocket(), stalled_);
    sockaddr_in server = Loopback(server_port_);
    if (connect(link.server, Generic(server), sizeof server) != 0) shutdown(client, SHUT_RDWR);
    link.upstream = std::jthread([this, &link] { Pump(link, link.client, link.server); });
    link.downstream = std::jthread([this, &link] { Pump(link, link.server, link.client); });
  }
}

void FaultyProxy::Pump(Link& link, int from, int to) {
  std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t size = read(from, buffer.data(), buffer.size());
    std::unique_lock lock(mutex_);
    // Not even the closing gets through, so the far end never hears that this one gave up.
    if (link.stalled) return;
    if (size > 0 && from == link.client && bytes_until_cut_) {
      *bytes_until_cut_ -= std::min<std::size_t>(*bytes_until_cut_, size);
      if (*bytes_until_cut_ == 0) {
        bytes_until_cut_.reset();
        break;
      }
    }
    lock.unlock();
    if (size <= 0 || send(to, buffer.data(), size, MSG_NOSIGNAL) != size) break;
  }
  shutdown(from, SHUT_RDWR);
  shutdown(to, SHUT_RDWR);
}

}  // namespace wayfix::testing
