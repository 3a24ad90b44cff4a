#include "server/rpc/idle_watch.h"

#include <utility>

namespace wayfix {

IdleWatch::Timer::Timer(IdleWatch& watch, std::function<void()> drop)
    : watch_(watch), drop_(std::move(drop)) {
  Restart();
  const std::lock_guard lock(watch_.mutex_);
  watch_.timers_.insert(this);
}

IdleWatch::Timer::~Timer() {
  const std::lock_guard lock(watch_.mutex_);
  watch_.timers_.erase(this);
}

IdleWatch::IdleWatch(Clock::duration patience)
    : patience_(patience), thread_([this](const std::stop_token& stop) { WatchUntil(stop); }) {}

void IdleWatch::WatchUntil(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    never.wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
    for (Timer* timer : timers_) {
      if (timer->deadline_.load() < Clock::now()) timer->drop_();
    }
  }
}

}  // namespace wayfix
