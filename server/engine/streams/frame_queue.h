#pragma once

#include <deque>
#include <optional>

#include <absl/status/statusor.h>

#include "server/engine/streams/frame_result.h"
#include "server/engine/worker_pool.h"
#include "server/pipeline/sent_frame.h"

namespace wayfix {

struct QueuedFrame {
  Ticket ticket;
  // An error for a frame that is known to be bad, and none for one that has been skipped.
  std::optional<absl::StatusOr<SentFrame>> frame;
  SteadyClock::time_point arrival;
  Reservation room;  // For the frame's bytes.

  void Skip() {
    frame.reset();
    room.reset();
  }
  bool needs_work() const { return frame && frame->ok(); }
};

// A stream's frames, in order. In a live stream a newer frame takes the turn of its camera's
// waiting one, of which only the ticket stays. The caller bounds the number of tickets.
class FrameQueue {
 public:
  explicit FrameQueue(Pacing pacing) : pacing_(pacing) {}

  void Push(QueuedFrame frame);
  // The queue is not empty.
  QueuedFrame Pop();

  bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    QueuedFrame queued;
    SteadyClock::time_point waiting_since;  // Of its camera, through any number of skips.
  };

  Pacing pacing_;
  std::deque<Entry> entries_;
};

}  // namespace wayfix
