#include "common/byte_budget.h"

#include <chrono>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

namespace wayfix {

class ByteBudget::Queue : public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(Lane lane) : lane_(lane) {}

  bool Serves(std::size_t bytes) const { return bytes <= lane_.largest_request; }

  Reservation TryTake(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    return waiting_.empty() && Fits(bytes) ? Lend(bytes) : nullptr;
  }

  void Take(std::size_t bytes, std::function<void(Reservation)> granted) {
    std::unique_lock lock(mutex_);
    waiting_.push_back({bytes, std::move(granted)});
    GrantWhatFits(lock);
  }

 private:
  struct Request {
    std::size_t bytes;
    std::function<void(Reservation)> granted;
  };

  bool Fits(std::size_t bytes) const { return lent_ == 0 || lent_ + bytes <= lane_.capacity; }

  Reservation Lend(std::size_t bytes) {
    lent_ += bytes;
    return {this, [self = shared_from_this(), bytes](const void*) {
              std::unique_lock lock(self->mutex_);
              self->lent_ -= bytes;
              self->GrantWhatFits(lock);
            }};
  }

  // One thread grants at a time, so that a run of abandoned requests is a loop and not a recursion.
  void GrantWhatFits(std::unique_lock<std::mutex>& lock) {
    if (std::exchange(granting_, true)) return;
    while (!waiting_.empty() && Fits(waiting_.front().bytes)) {
      Request first = std::move(waiting_.front());
      waiting_.pop_front();
      Reservation reservation = Lend(first.bytes);
      lock.unlock();
      std::exchange(first.granted, nullptr)(std::move(reservation));
      lock.lock();
    }
    granting_ = false;
  }

  const Lane lane_;
  std::mutex mutex_;
  std::size_t lent_ = 0;
  std::deque<Request> waiting_;
  bool granting_ = false;
};

ByteBudget::ByteBudget(std::initializer_list<Lane> lanes) {
  for (const Lane& lane : lanes) queues_.push_back(std::make_shared<Queue>(lane));
}

ByteBudget::Queue& ByteBudget::QueueFor(std::size_t bytes) {
  for (const std::shared_ptr<Queue>& queue : queues_) {
    if (queue->Serves(bytes)) return *queue;
  }
  return *queues_.back();
}

Reservation ByteBudget::TryTake(std::size_t bytes) { return QueueFor(bytes).TryTake(bytes); }

void ByteBudget::Take(std::size_t bytes, std::function<void(Reservation)> granted) {
  QueueFor(bytes).Take(bytes, std::move(granted));
}

Reservation ByteBudget::Await(std::size_t bytes, const std::function<bool()>& give_up) {
  const auto promise = std::make_shared<std::promise<Reservation>>();
  std::future<Reservation> reservation = promise->get_future();
  Take(bytes, [promise](Reservation granted) { promise->set_value(std::move(granted)); });
  while (reservation.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (give_up()) return nullptr;
  }
  return reservation.get();
}

}  // namespace wayfix
