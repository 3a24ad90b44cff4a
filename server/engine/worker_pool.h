#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace wayfix {

enum class Pacing { kLive, kBatch };

// A fixed number of threads. Live tasks go before batch ones, and each kind in the order it came.
// Every stream and upload has one task here at most, so they take fair turns and the queues are
// bounded. Destroying the pool finishes the tasks that wait.
class WorkerPool {
 public:
  explicit WorkerPool(int threads);

  void Post(Pacing pacing, std::function<void()> task);
  // Not from a worker.
  void RunAndWait(Pacing pacing, const std::function<void()>& task);

  int size() const { return static_cast<int>(threads_.size()); }

 private:
  void WorkUntil(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::array<std::deque<std::function<void()>>, 2> queues_;  // By Pacing.
  std::vector<std::jthread> threads_;
};

}  // namespace wayfix
