#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>

namespace wayfix {

// Serves each connection on a thread of its own, so that a slow one delays no other. Thread-safe.
class ConnectionThreads {
 public:
  // Gets the descriptor, and must close it. It calls `settled` to be spared from eviction.
  using Serve = std::function<void(int descriptor, const std::function<void()>& settled)>;

  // `name` and `stack_bytes` are each thread's. Past `capacity` connections, a new one evicts the
  // oldest that has not settled, or is closed if all have.
  ConnectionThreads(const char* name, std::size_t stack_bytes, std::size_t capacity, Serve serve);
  // Cuts every connection, and waits for its thread.
  ~ConnectionThreads();

  void Add(int descriptor);

 private:
  struct Connection {
    int handle;  // A duplicate of the descriptor, whose number cannot be reused while it is listed.
    bool evictable = true;
  };

  const char* const name_;
  const std::size_t stack_bytes_;
  const std::size_t capacity_;
  const Serve serve_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<Connection> connections_;  // Oldest first.
};

}  // namespace wayfix
