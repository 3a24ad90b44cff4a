#include "server/http/threaded_server.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

// Current releases of cpp-httplib define CPPHTTPLIB_VERSION_NUM, and Debian 12's 0.11 does not.

namespace wayfix {
namespace {

using Clock = std::chrono::steady_clock;

// The library matches headers with std::regex, which recurses for each character.
constexpr std::size_t kStackBytes = 8 << 20;
constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxHeaderBytes = 32 << 10;
constexpr std::chrono::seconds kHeaderTime{10};
constexpr int kLongestSilenceMs = 2000;

// Hands each connection on from the accepting thread.
class NoQueue : public httplib::TaskQueue {
 public:
#ifdef CPPHTTPLIB_VERSION_NUM
  bool enqueue(std::function<void()> task) override {
    task();
    return true;
  }
#else
  void enqueue(std::function<void()> task) override { task(); }
#endif
  void shutdown() override {}
};

class TimedStream : public httplib::Stream {
 public:
  TimedStream(Socket& socket, Clock::duration patience) : socket_(socket), patience_(patience) {}

  void EndHeaders() {
    allowance_ = SIZE_MAX;
    read_deadline_.reset();
  }

  ssize_t read(char* target, std::size_t size) override {
    // The clock of a body starts when the server is ready for it.
    if (!read_deadline_) read_deadline_ = Clock::now() + patience_;
    while (unread_.empty()) {
      const std::optional<std::size_t> count = socket_.Read(buffer_);
      if (!count || Clock::now() > *read_deadline_) return -1;
      if (*count == 0 && !Await(socket_.read_events())) return -1;
      unread_ = {buffer_.data(), *count};
    }
    const std::size_t count = unread_.copy(target, std::min(size, allowance_));
    unread_.remove_prefix(count);
    allowance_ -= count;
    return count == 0 ? -1 : static_cast<ssize_t>(count);
  }

  ssize_t write(const char* source, std::size_t size) override {
    const Clock::time_point deadline = Clock::now() + patience_;
    for (std::string_view rest(source, size); !rest.empty();) {
      const std::optional<std::size_t> count = socket_.Write(rest);
      if (!count || Clock::now() > deadline) return -1;
      if (*count == 0 && !Await(socket_.write_events())) return -1;
      rest.remove_prefix(*count);
    }
    return static_cast<ssize_t>(size);
  }

  // Reads and writes do their own waiting.
  bool is_readable() const override { return true; }
#ifdef CPPHTTPLIB_VERSION_NUM
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  time_t duration() const override { return 0; }  // Only a client asks.
#else
  bool is_writable() const override { return true; }
#endif
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library wants it only to refuse numbers too high for select, which is not used here.
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  bool Await(short events) const {
    pollfd polled{socket_.descriptor(), events, 0};
    return poll(&polled, 1, kLongestSilenceMs) != 0;
  }

  Socket& socket_;
  const Clock::duration patience_;
  std::optional<Clock::time_point> read_deadline_ = Clock::now() + kHeaderTime;
  std::size_t allowance_ = kMaxHeaderBytes;
  std::array<char, 16 << 10> buffer_{};
  std::string_view unread_;
};

}  // namespace

ThreadedServer::ThreadedServer(TlsContext tls, std::chrono::seconds patience)
    : tls_(std::move(tls)),
      patience_(patience),
      connections_("http", kStackBytes, kMaxConnections,
                   [this](int descriptor, const auto& /*spare_while*/) { Serve(descriptor); }) {
  new_task_queue = [] { return new NoQueue; };
}

bool ThreadedServer::process_and_close_socket(socket_t descriptor) {
  connections_.Add(descriptor);
  return true;
}

void ThreadedServer::Serve(int descriptor) {
  Socket socket(descriptor, tls_.get());
  TimedStream stream(socket, patience_);
  bool closed = false;
  const auto after_headers = [&](httplib::Request& request) {
    request.ssl = socket.tls();
    stream.EndHeaders();
  };
#ifdef CPPHTTPLIB_VERSION_NUM
  process_request(stream, /*remote_addr=*/"", /*remote_port=*/0, /*local_addr=*/"",
                  /*local_port=*/0, /*close_connection=*/true, closed, after_headers);
#else
  process_request(stream, /*close_connection=*/true, closed, after_headers);
#endif
}

}  // namespace wayfix
