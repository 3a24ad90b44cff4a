#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

#include "common/pacing.h"

namespace wayfix {

inline constexpr std::size_t kMebibyte = 1 << 20;

// Bytes of a budget, which go back when the last copy does. It may outlive the budget.
using Reservation = std::shared_ptr<const void>;

// Bounds the memory that many threads hold at once. Requests are sorted by size into lanes, each
// with its own bytes and queues, so a small request never waits behind a large one. A request for
// more than its lane has gets the lane to itself.
//
// Live and batch requests each go in the order they came. While both kinds wait, batch ones get
// every other turn until they hold a quarter of the lane. Together they never get more than three
// quarters, since they may keep their bytes for long. Thread-safe.
class ByteBudget {
 public:
  struct Lane {
    std::size_t capacity = 0;
    std::size_t largest_request = SIZE_MAX;
  };

  // By rising `largest_request`. The last lane takes any size.
  ByteBudget(std::initializer_list<Lane> lanes);

  // Null if the request would have to wait.
  Reservation TryTake(std::size_t bytes, Pacing pacing = Pacing::kLive);

  // Calls `granted` at once, or later from whichever thread gives bytes back. That thread may hold
  // locks, so `granted` should only pass the reservation on.
  void Take(std::size_t bytes, std::function<void(Reservation)> granted,
            Pacing pacing = Pacing::kLive);

  // Waits for the bytes. Null if `give_up`, which is asked ten times a second, says so first.
  Reservation Await(std::size_t bytes, const std::function<bool()>& give_up,
                    Pacing pacing = Pacing::kLive);

  // Whether any request waits in the lane that serves `bytes`.
  bool IsContended(std::size_t bytes);

 private:
  class Queue;

  Queue& QueueFor(std::size_t bytes);

  std::vector<std::shared_ptr<Queue>> queues_;
};

}  // namespace wayfix
