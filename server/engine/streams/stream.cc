#include "server/engine/streams/stream.h"

#include <algorithm>
#include <utility>

namespace wayfix {
namespace {

FrameResult WithoutLooking(QueuedFrame queued, const OpenMap& map) {
  FrameResult result{.ticket = std::move(queued.ticket),
                     .map_name = map.name(),
                     .total_time = SteadyClock::now() - queued.arrival};
  result.answer.place.status = queued.frame ? FrameStatus::kBadFrame : FrameStatus::kSkipped;
  result.reason = queued.frame ? MessageOf(queued.frame->status())
                               : "a newer frame took its turn; send fewer, or add workers";
  return result;
}

}  // namespace

Stream::Stream(Workbench bench, const Limits& limits, std::shared_ptr<StreamListener> listener,
               Hooks hooks)
    : hooks_(std::move(hooks)),
      bench_(std::move(bench)),
      max_pixels_(limits.image_pixels),
      lens_tables_(bench_.setup.cameras.size()),
      listener_(std::move(listener)),
      queue_(bench_.setup.pacing) {}

void Stream::Submit(Ticket ticket, absl::StatusOr<SentFrame> frame, Reservation room) {
  const std::lock_guard lock(mutex_);
  if (!listener_) return;
  queue_.Push({std::move(ticket), std::move(frame), SteadyClock::now(), std::move(room)});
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

bool Stream::Uses(MapId map) const {
  return std::ranges::any_of(bench_.maps,
                             [&](const Workbench::Map& each) { return each.open->id() == map; });
}

void Stream::EndWhenAMapCloses() {
  for (const Workbench::Map& each : bench_.maps) {
    on_map_closed_.emplace_back(each.open->closed(),
                                [weak = weak_from_this(), map = each.open.get()] {
                                  if (const std::shared_ptr<Stream> self = weak.lock())
                                    self->End(map->why_closed());
                                });
  }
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
      Deliver(WithoutLooking(std::move(next), *bench_.map().open));
      continue;
    }
    return Run(std::make_shared<Turn>(Turn{std::move(next)}));
  }
}

void Stream::Run(const std::shared_ptr<Turn>& turn) {
  MemoryBudget& memory = bench_.pool.memory();
  const SentFrame& frame = **turn->queued.frame;
  if (setup().options.mode == LandmarkMode::kLearn &&
      !Secure(turn, turn->learning, memory.learning, MemoryBudget::kWorkingFrame)) {
    return;
  }
  if (!Secure(turn, turn->processing, memory.processing,
              MemoryBudget::ToProcess(frame.data, max_pixels_))) {
    return;
  }
  // The decoded images are gone when RunFrame returns, though a commit may still be under way.
  const Reservation processing = std::move(turn->processing);
  auto done = [self = shared_from_this(), camera = frame.camera,
               room = std::move(turn->queued.room),
               learning = std::move(turn->learning)](const FrameResult& result) {
    self->KeepOrDropLensTable(camera);
    self->Deliver(result);
    const std::lock_guard lock(self->mutex_);
    self->AskForTurn();
  };
  RunFrame(std::move(turn->queued), bench_, std::move(done));
}

// False if the turn has to wait. It then leaves the worker, and runs again once it has the
// reservation.
bool Stream::Secure(const std::shared_ptr<Turn>& turn, Reservation& reservation, ByteBudget& budget,
                    std::size_t bytes) {
  if (!reservation) reservation = budget.TryTake(bytes, setup().pacing);
  if (reservation) return true;
  const auto resume = [self = shared_from_this(), turn, &reservation](Reservation granted) {
    reservation = std::move(granted);
    self->bench_.pool.Post(self->setup().pacing, [self, turn] {
      std::unique_lock lock(self->mutex_);
      const bool wanted = self->listener_ != nullptr;
      lock.unlock();
      if (wanted) self->Run(turn);
    });
  };
  budget.Take(bytes, resume, setup().pacing);
  return false;
}

void Stream::KeepOrDropLensTable(int camera) {
  const Camera& lens = setup().cameras[camera];
  Reservation& table = lens_tables_[camera];
  if (table || !lens.calibration || !lens.calibration->distorts()) return;
  table = bench_.pool.memory().lens_tables.TryTake(MemoryBudget::kWorkingFrame);
  if (!table) bench_.decoders[camera] = FrameDecoder(lens, max_pixels_);
}

void Stream::Deliver(const FrameResult& result) {
  hooks_.answered(setup(), result);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<StreamListener> listener = listener_;
  lock.unlock();
  if (listener) listener->OnResult(result);
}

}  // namespace wayfix
