#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

namespace wayfix {

inline constexpr std::size_t kMebibyte = 1 << 20;

// Bytes of a budget, which go back when the last copy does. It may outlive the budget.
using Reservation = std::shared_ptr<const void>;

// Bounds the memory that many threads hold at once. Requests are sorted by size into lanes, each
// with its own bytes and its own first-come queue, so a small request never waits behind a large
// one. A request for more than its lane has gets the lane to itself. Thread-safe.
class ByteBudget {
 public:
  struct Lane {
    std::size_t capacity = 0;
    std::size_t largest_request = SIZE_MAX;
  };

  // By rising `largest_request`. The last lane takes any size.
  ByteBudget(std::initializer_list<Lane> lanes);

  // Null if the request would have to wait.
  Reservation TryTake(std::size_t bytes);

  // Calls `granted` at once, or later from whichever thread gives bytes back. That thread may hold
  // locks, so `granted` should only pass the reservation on.
  void Take(std::size_t bytes, std::function<void(Reservation)> granted);

  // Waits for the bytes. Null if `give_up`, which is asked ten times a second, says so first.
  Reservation Await(std::size_t bytes, const std::function<bool()>& give_up);

 private:
  class Queue;

  Queue& QueueFor(std::size_t bytes);

  std::vector<std::shared_ptr<Queue>> queues_;
};

}  // namespace wayfix
