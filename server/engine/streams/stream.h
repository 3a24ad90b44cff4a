#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "server/engine/streams/frame_run.h"

namespace wayfix {

// The far end of a stream. Called from any thread and with no lock held; must be quick.
class StreamListener {
 public:
  virtual ~StreamListener() = default;

  // One for each frame, in order and one at a time.
  virtual void OnResult(const FrameResult& result) = 0;
  // Once. Frames that were waiting get no result; one that was under way may yet.
  virtual void OnEnd(const absl::Status& reason) = 0;
};

// One robot's run of frames, which it answers one at a time on the workers. It lives until it has
// ended and its last frame is done. Thread-safe.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // How the stream reports to whoever opened it.
  struct Hooks {
    std::function<void(const StreamSetup&, const FrameResult&)> answered;
    std::function<void(Stream&)> ended;
    std::shared_ptr<void> held;  // Released when the stream is gone.
  };

  Stream(Workbench bench, const Limits& limits, std::shared_ptr<StreamListener> listener,
         Hooks hooks);

  const StreamSetup& setup() const { return bench_.setup; }
  // The first that it named.
  const OpenMap& map() const { return *bench_.maps.front().open; }
  bool Uses(MapId map) const;

  // An error in place of the frame is answered, in its turn, as a bad frame. `room` is kept for as
  // long as the frame is.
  void Submit(Ticket ticket, absl::StatusOr<SentFrame> frame, Reservation room = nullptr);

  // Only the first call counts.
  void End(const absl::Status& reason);
  void EndWhenAMapCloses();

 private:
  // A frame that has left the queue, and the memory that it has been given so far.
  struct Turn {
    QueuedFrame queued;
    Reservation learning;
    Reservation processing;
  };

  void TakeTurn();
  void Run(const std::shared_ptr<Turn>& turn);
  bool Secure(const std::shared_ptr<Turn>& turn, Reservation& reservation, ByteBudget& budget,
              std::size_t bytes);
  void KeepOrDropLensTable(int camera);
  void AskForTurn();  // With the mutex held.
  void Deliver(const FrameResult& result);

  const Hooks hooks_;
  Workbench bench_;
  const std::int64_t max_pixels_;
  std::vector<Reservation> lens_tables_;  // By camera.
  std::list<std::stop_callback<std::function<void()>>> on_map_closed_;

  std::mutex mutex_;
  std::shared_ptr<StreamListener> listener_;  // Null once the stream has ended.
  FrameQueue queue_;
  bool busy_ = false;  // A turn is waiting for a worker, or under way.
};

}  // namespace wayfix
