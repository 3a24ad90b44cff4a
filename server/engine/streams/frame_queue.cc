#include "server/engine/streams/frame_queue.h"

#include <algorithm>
#include <utility>

namespace wayfix {

void FrameQueue::Push(QueuedFrame frame) {
  SteadyClock::time_point waiting_since = frame.arrival;
  if (pacing_ == Pacing::kLive && frame.needs_work()) {
    for (Entry& older : entries_) {
      if (!older.queued.needs_work() || (*older.queued.frame)->camera != (*frame.frame)->camera) {
        continue;
      }
      older.queued.Skip();
      waiting_since = older.waiting_since;
    }
  }
  entries_.push_back({std::move(frame), waiting_since});
}

QueuedFrame FrameQueue::Pop() {
  Entry first = std::move(entries_.front());
  entries_.pop_front();
  // Cameras that fire together always queue in one order, and the last would never have a turn.
  const auto has_waited_longer = [&](const Entry& other) {
    return other.queued.needs_work() && other.waiting_since < first.waiting_since;
  };
  if (first.queued.needs_work() && std::ranges::any_of(entries_, has_waited_longer)) {
    first.queued.Skip();
  }
  return std::move(first.queued);
}

}  // namespace wayfix
