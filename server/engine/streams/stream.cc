#include "server/engine/streams/stream.h"

#include <utility>

namespace wayfix {
namespace {

FrameResult WithoutLooking(QueuedFrame queued) {
  FrameResult result{.ticket = std::move(queued.ticket),
                     .total_time = SteadyClock::now() - queued.arrival};
  result.answer.place.status = queued.frame ? FrameStatus::kBadFrame : FrameStatus::kSkipped;
  if (queued.frame) result.reason = MessageOf(queued.frame->status());
  return result;
}

}  // namespace

Stream::Stream(Workbench bench, std::shared_ptr<StreamListener> listener, Hooks hooks)
    : hooks_(std::move(hooks)),
      bench_(std::move(bench)),
      listener_(std::move(listener)),
      queue_(bench_.setup.pacing) {}

void Stream::Submit(Ticket ticket, absl::StatusOr<SentFrame> frame) {
  const std::lock_guard lock(mutex_);
  if (!listener_) return;
  queue_.Push({std::move(ticket), std::move(frame), SteadyClock::now()});
  if (!busy_) AskForTurn();
}

void Stream::End(const absl::Status& reason) {
  const std::shared_ptr<Stream> keep_alive = shared_from_this();
  std::shared_ptr<StreamListener> listener;
  {
    const std::lock_guard lock(mutex_);
    listener = std::exchange(listener_, nullptr);
    queue_ = FrameQueue(bench_.setup.pacing);
  }
  if (!listener) return;
  hooks_.ended(*this);
  listener->OnEnd(reason);
}

void Stream::EndWhenMapCloses() {
  on_map_closed_.emplace(map().closed(), [weak = weak_from_this()] {
    if (const std::shared_ptr<Stream> self = weak.lock()) self->End(self->map().why_closed());
  });
}

void Stream::AskForTurn() {
  busy_ = !queue_.empty();
  if (busy_) bench_.pool.Post(setup().pacing, [self = shared_from_this()] { self->TakeTurn(); });
}

void Stream::TakeTurn() {
  while (true) {
    std::unique_lock lock(mutex_);
    busy_ = !queue_.empty();
    if (!busy_) return;
    QueuedFrame next = queue_.Pop();
    lock.unlock();
    if (!next.needs_work()) {
      Deliver(WithoutLooking(std::move(next)));
      continue;
    }
    return RunFrame(std::move(next), bench_,
                    [self = shared_from_this()](const FrameResult& result) {
                      self->Deliver(result);
                      const std::lock_guard again(self->mutex_);
                      self->AskForTurn();
                    });
  }
}

void Stream::Deliver(const FrameResult& result) {
  hooks_.answered(setup(), result);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<StreamListener> listener = listener_;
  lock.unlock();
  if (listener) listener->OnResult(result);
}

}  // namespace wayfix
