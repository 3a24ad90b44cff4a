#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "server/engine/maps/open_maps.h"
#include "server/engine/observer.h"
#include "server/engine/streams/robot_board.h"
#include "server/engine/streams/stream.h"

namespace wayfix {

// The server's open streams. Thread-safe. Its arguments must outlive it.
class Streams {
 public:
  Streams(const OpenMaps& maps, const Limits& limits, WorkerPool& pool, Observer& observer);
  // Waits for the frames under way. Every stream must have ended, and been let go of.
  ~Streams();

  // A live stream ends its robot's older live stream on the map.
  absl::StatusOr<std::shared_ptr<Stream>> Open(StreamSetup setup,
                                               std::shared_ptr<StreamListener> listener);

  // One frame as a stream of its own. Blocks until the result is there.
  absl::StatusOr<FrameResult> AnswerOne(StreamSetup setup, Ticket ticket,
                                        absl::StatusOr<SentFrame> frame);

  std::size_t CountOn(MapId map) const;
  RobotBoard& board() { return board_; }

 private:
  Stream::Hooks MakeHooks();
  std::shared_ptr<Stream> FindReplaced(const StreamSetup& setup, MapId map) const;

  const OpenMaps& maps_;
  const Limits& limits_;
  WorkerPool& pool_;
  Observer& observer_;
  RobotBoard board_;

  mutable std::mutex mutex_;
  std::map<const Stream*, std::shared_ptr<Stream>> open_;

  std::mutex living_mutex_;
  std::condition_variable gone_;
  int living_ = 0;  // Counts ended streams too, while a frame of theirs is under way.
};

}  // namespace wayfix
