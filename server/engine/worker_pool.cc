#include "server/engine/worker_pool.h"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <utility>

namespace wayfix {

WorkerPool::WorkerPool(int threads) {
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
  const auto first_with_tasks = [this] {
    return std::ranges::find_if(queues_, [](const auto& queue) { return !queue.empty(); });
  };
  while (true) {
    std::function<void()> task;
    {
      std::unique_lock lock(mutex_);
      if (!posted_.wait(lock, stop, [&] { return first_with_tasks() != queues_.end(); })) return;
      auto& queue = *first_with_tasks();
      task = std::move(queue.front());
      queue.pop_front();
    }
    task();
  }
}

}  // namespace wayfix
