#include "server/wire/connection_threads.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

namespace wayfix {

namespace {

// glibc takes the thread-local variables of every loaded library out of each thread's stack. With
// a BLAS, they come to hundreds of kilobytes.
std::size_t ThreadLocalBytes() {
  std::size_t bytes = 0;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* total) {
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) *static_cast<std::size_t*>(total) += segment.p_memsz;
    }
    return 0;
  };
  dl_iterate_phdr(add, &bytes);
  return bytes;
}

// std::thread cannot choose its stack. False if the system has no more threads.
bool StartDetached(std::size_t stack_bytes, std::function<void()> body) {
  using Body = std::function<void()>;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const auto run = [](void* owned) -> void* {
    (*std::unique_ptr<Body>(static_cast<Body*>(owned)))();
    return nullptr;
  };
  auto* owned = new Body(std::move(body));
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, run, owned) == 0;
  if (!started) delete owned;
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

ConnectionThreads::ConnectionThreads(const char* name, std::size_t stack_bytes,
                                     std::size_t capacity, Serve serve)
    : name_(name),
      stack_bytes_(stack_bytes + ThreadLocalBytes()),
      capacity_(capacity),
      serve_(std::move(serve)) {
  // The usual soft limit of 1,024 descriptors is less than a full house needs.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

ConnectionThreads::~ConnectionThreads() {
  std::unique_lock lock(mutex_);
  for (const Connection& connection : connections_) shutdown(connection.handle, SHUT_RDWR);
  ended_.wait(lock, [this] { return connections_.empty(); });
}

void ConnectionThreads::Add(int descriptor) {
  const std::lock_guard lock(mutex_);
  if (connections_.size() >= capacity_) {
    const auto oldest = std::ranges::find_if(
        connections_, [](const Connection& each) { return !each.evicted && !each.in_use(); });
    if (oldest == connections_.end()) {
      close(descriptor);
      return;
    }
    oldest->evicted = true;
    shutdown(oldest->handle, SHUT_RDWR);
  }
  const int handle = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (handle < 0) {
    close(descriptor);
    return;
  }
  const auto connection = connections_.insert(connections_.end(), {handle});
  const bool started = StartDetached(stack_bytes_, [this, descriptor, connection] {
    pthread_setname_np(pthread_self(), name_);
    serve_(descriptor, [&](std::function<bool()> in_use) {
      const std::lock_guard sparing(mutex_);
      connection->in_use = std::move(in_use);
    });
    const std::lock_guard ending(mutex_);
    close(connection->handle);
    connections_.erase(connection);
    ended_.notify_all();
  });
  if (!started) {
    close(descriptor);
    close(handle);
    connections_.erase(connection);
  }
}

}  // namespace wayfix
