#include "server/rpc/idle_watch.h"

#include <utility>

#include "common/sleep.h"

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
  while (SleepFor(std::chrono::milliseconds(500), stop)) {
    const std::lock_guard lock(mutex_);
    for (Timer* timer : timers_) {
      if (timer->deadline_.load() < Clock::now()) timer->drop_();
    }
  }
}

}  // namespace wayfix
