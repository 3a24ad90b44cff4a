#include "server/engine/worker_pool.h"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <utility>

namespace wayfix {

namespace {

// This gives batch tasks a sixth, which keeps a tenth clear of the gaps between an upload's tasks.
constexpr int kLiveTimeForBatchTime = 5;
// Bounds how long live tasks wait for batch ones that have saved up their share.
constexpr SteadyClock::duration kMostOwed = std::chrono::milliseconds(20);

}  // namespace

WorkerPool::WorkerPool(int threads, Now now) : now_(std::move(now)) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { WorkUntil(stop); });
  }
}

void WorkerPool::Post(Pacing pacing, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  queues_[static_cast<int>(pacing)].push_back(std::move(task));
  posted_.notify_one();
}

void WorkerPool::RunAndWait(Pacing pacing, const std::function<void()>& task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> finished = packaged->get_future();
  Post(pacing, [packaged] { (*packaged)(); });
  finished.get();
}

void WorkerPool::WorkUntil(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "worker");
  auto& live = queues_[static_cast<int>(Pacing::kLive)];
  auto& batch = queues_[static_cast<int>(Pacing::kBatch)];
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !live.empty() || !batch.empty(); })) {
    const bool live_waits = !live.empty();
    const bool takes_batch = !live_waits || (!batch.empty() && owed_to_batch_.count() > 0);
    auto& queue = takes_batch ? batch : live;
    std::function<void()> task = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    const SteadyClock::time_point start = now_();
    std::exchange(task, nullptr)();
    const SteadyClock::duration spent = now_() - start;
    lock.lock();
    if (!takes_batch) {
      // A long live task counts in full if batch tasks had to sit through it.
      const SteadyClock::duration owed = owed_to_batch_ + spent / kLiveTimeForBatchTime;
      owed_to_batch_ = batch.empty() ? std::min(owed, kMostOwed) : owed;
    } else if (live_waits) {
      owed_to_batch_ -= spent;
    }
  }
}

}  // namespace wayfix
