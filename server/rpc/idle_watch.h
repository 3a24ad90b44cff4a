#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

namespace wayfix {

// Drops calls whose client has kept the server waiting for too long. Thread-safe.
class IdleWatch {
 public:
  using Clock = std::chrono::steady_clock;

  // One call's clock, which starts running at once. `drop` is called on the watch's thread, again
  // and again for as long as the timer is overdue, and must not destroy it.
  class Timer {
   public:
    Timer(IdleWatch& watch, std::function<void()> drop);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

    void Restart() { deadline_ = Clock::now() + watch_.patience_; }
    // While the client is waiting for the server.
    void Pause() { deadline_ = Clock::time_point::max(); }

   private:
    friend IdleWatch;

    IdleWatch& watch_;
    const std::function<void()> drop_;
    std::atomic<Clock::time_point> deadline_;
  };

  explicit IdleWatch(Clock::duration patience);

 private:
  void WatchUntil(const std::stop_token& stop);

  const Clock::duration patience_;
  std::mutex mutex_;
  std::set<Timer*> timers_;
  std::jthread thread_;
};

}  // namespace wayfix
