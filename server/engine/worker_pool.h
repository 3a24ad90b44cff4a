#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/pacing.h"
#include "server/engine/clock.h"
#include "server/engine/memory_budget.h"

namespace wayfix {

// A fixed number of threads, and the memory that their work may hold. Live tasks go before batch
// ones, except that batch tasks get a sixth of the time while both kinds wait. Each kind goes in
// the order it came. Every stream and upload has one task here at most, besides a message to parse,
// so they take fair turns and the queues are bounded. Destroying the pool finishes the tasks that
// wait.
class WorkerPool {
 public:
  using Now = std::function<SteadyClock::time_point()>;

  explicit WorkerPool(int threads, Now now = SteadyClock::now);

  void Post(Pacing pacing, std::function<void()> task);
  // Not from a worker.
  void RunAndWait(Pacing pacing, const std::function<void()>& task);

  int size() const { return static_cast<int>(threads_.size()); }
  MemoryBudget& memory() { return memory_; }

 private:
  void WorkUntil(const std::stop_token& stop);

  const Now now_;
  MemoryBudget memory_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::array<std::deque<std::function<void()>>, 2> queues_;  // By Pacing.
  SteadyClock::duration owed_to_batch_{};
  std::vector<std::jthread> threads_;
};

}  // namespace wayfix
