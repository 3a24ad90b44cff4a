#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace wayfix::testing {

// A TCP proxy on loopback that misbehaves as Wi-Fi does.
class FaultyProxy {
 public:
  // `server` is 127.0.0.1:PORT.
  explicit FaultyProxy(const std::string& server);
  ~FaultyProxy();

  const std::string& address() const { return address_; }
  int connections() const;

  // The open connections go silent for good, without closing. So do new ones, until Restore.
  void Stall();
  void Restore();
  // Closes the open connections.
  void Cut();
  // Cuts once, when clients have sent this many more bytes.
  void CutAfter(std::size_t bytes);

 private:
  struct Link {
    int client = -1;
    int server = -1;
    bool stalled = false;
    std::jthread upstream;
    std::jthread downstream;
  };

  void Accept();
  void Pump(Link& link, int from, int to);

  int server_port_;
  int listener_;
  std::string address_;
  mutable std::mutex mutex_;
  std::list<Link> links_;
  bool stalled_ = false;
  std::optional<std::size_t> bytes_until_cut_;
  std::jthread acceptor_;
};

}  // namespace wayfix::testing
