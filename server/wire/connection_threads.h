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
  // Spares a connection from eviction whenever `in_use`, which any thread may ask, says so.
  using SpareWhile = std::function<void(std::function<bool()> in_use)>;
  // Gets the descriptor, and must close it.
  using Serve = std::function<void(int descriptor, const SpareWhile& spare_while)>;

  // `name` and `stack_bytes` are each thread's. Past `capacity` connections, a new one evicts the
  // oldest that is not in use, or is closed if all are.
  ConnectionThreads(const char* name, std::size_t stack_bytes, std::size_t capacity, Serve serve);
  // Cuts every connection, and waits for its thread.
  ~ConnectionThreads();

  void Add(int descriptor);

 private:
  struct Connection {
    int handle;  // A duplicate of the descriptor, whose number cannot be reused while it is listed.
    std::function<bool()> in_use = [] { return false; };
    bool evicted = false;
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
