#include "common/byte_budget.h"

#include <chrono>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <utility>

namespace wayfix {

class ByteBudget::Queue : public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(Lane lane) : lane_(lane) {}

  bool Serves(std::size_t bytes) const { return bytes <= lane_.largest_request; }

  Reservation TryTake(std::size_t bytes, Pacing pacing) {
    const std::lock_guard lock(mutex_);
    const bool is_first =
        !WhoseTurn() && (pacing == Pacing::kLive || (batch_.empty() && BatchMayAdd(bytes)));
    return is_first && Fits(bytes) ? Lend(bytes, pacing) : nullptr;
  }

  void Take(std::size_t bytes, std::function<void(Reservation)> granted, Pacing pacing) {
    std::unique_lock lock(mutex_);
    Waiting(pacing).push_back({bytes, std::move(granted)});
    GrantWhatFits(lock);
  }

  bool IsContended() {
    const std::lock_guard lock(mutex_);
    return !live_.empty() || !batch_.empty();
  }

 private:
  struct Request {
    std::size_t bytes;
    std::function<void(Reservation)> granted;
  };

  std::deque<Request>& Waiting(Pacing pacing) { return pacing == Pacing::kLive ? live_ : batch_; }

  bool Fits(std::size_t bytes) const { return lent_ == 0 || lent_ + bytes <= lane_.capacity; }

  bool BatchMayAdd(std::size_t bytes) const {
    return lent_to_batch_ == 0 || 4 * (lent_to_batch_ + bytes) <= 3 * lane_.capacity;
  }

  // Empty if no request waits for anything but the bytes of other batch requests.
  std::optional<Pacing> WhoseTurn() const {
    const bool batch_is_ready = !batch_.empty() && BatchMayAdd(batch_.front().bytes);
    const bool batch_is_due = last_served_ == Pacing::kLive && 4 * lent_to_batch_ < lane_.capacity;
    if (batch_is_ready && (live_.empty() || batch_is_due)) return Pacing::kBatch;
    if (live_.empty()) return std::nullopt;
    return Pacing::kLive;
  }

  Reservation Lend(std::size_t bytes, Pacing pacing) {
    const std::size_t batch_bytes = pacing == Pacing::kBatch ? bytes : 0;
    lent_ += bytes;
    lent_to_batch_ += batch_bytes;
    last_served_ = pacing;
    return {this, [self = shared_from_this(), bytes, batch_bytes](const void*) {
              std::unique_lock lock(self->mutex_);
              self->lent_ -= bytes;
              self->lent_to_batch_ -= batch_bytes;
              self->GrantWhatFits(lock);
            }};
  }

  // One thread grants at a time, so that a run of abandoned requests is a loop and not a recursion.
  void GrantWhatFits(std::unique_lock<std::mutex>& lock) {
    if (std::exchange(granting_, true)) return;
    while (const std::optional<Pacing> turn = WhoseTurn()) {
      std::deque<Request>& waiting = Waiting(*turn);
      if (!Fits(waiting.front().bytes)) break;
      Request first = std::move(waiting.front());
      waiting.pop_front();
      Reservation reservation = Lend(first.bytes, *turn);
      lock.unlock();
      std::exchange(first.granted, nullptr)(std::move(reservation));
      lock.lock();
    }
    granting_ = false;
  }

  const Lane lane_;
  std::mutex mutex_;
  std::size_t lent_ = 0;
  std::size_t lent_to_batch_ = 0;
  std::deque<Request> live_;
  std::deque<Request> batch_;
  Pacing last_served_ = Pacing::kLive;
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

Reservation ByteBudget::TryTake(std::size_t bytes, Pacing pacing) {
  return QueueFor(bytes).TryTake(bytes, pacing);
}

void ByteBudget::Take(std::size_t bytes, std::function<void(Reservation)> granted, Pacing pacing) {
  QueueFor(bytes).Take(bytes, std::move(granted), pacing);
}

bool ByteBudget::IsContended(std::size_t bytes) { return QueueFor(bytes).IsContended(); }

Reservation ByteBudget::Await(std::size_t bytes, const std::function<bool()>& give_up,
                              Pacing pacing) {
  const auto promise = std::make_shared<std::promise<Reservation>>();
  std::future<Reservation> reservation = promise->get_future();
  Take(bytes, [promise](Reservation granted) { promise->set_value(std::move(granted)); }, pacing);
  while (reservation.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (give_up()) return nullptr;
  }
  return reservation.get();
}

}  // namespace wayfix
