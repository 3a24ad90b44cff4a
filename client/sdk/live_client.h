#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include <absl/status/status.h>

#include "client/sdk/connection.h"
#include "client/sdk/pose_keeper.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::client {

class Stream;

struct LiveOptions {
  // One being answered and one on its way. Any more would only queue in TCP, where the server
  // cannot skip them.
  std::size_t max_in_flight = 2;
  // A result that comes later than this after Submit describes somewhere the robot has left.
  std::chrono::milliseconds max_age{1000};
  // A connection that owes an answer for this long is given up.
  std::chrono::milliseconds stall_timeout{3000};
  std::chrono::milliseconds first_backoff{100};
  std::chrono::milliseconds longest_backoff{5000};
  // Candidates carried to a new stream count half as much after each such time away.
  std::chrono::milliseconds belief_half_life{10'000};
  // A frame that is ahead of the odometry waits this long for it, and then goes without.
  std::chrono::milliseconds odometry_wait{500};
};

// Every frame submitted ends up in exactly one of the four counts after `submitted`.
struct LiveCounts {
  std::uint64_t submitted = 0;
  std::uint64_t answered = 0;
  std::uint64_t skipped = 0;  // Overtaken by a newer frame, here or on the server.
  std::uint64_t late = 0;
  std::uint64_t lost = 0;  // In flight when a connection failed.
  std::uint64_t streams = 0;
};

// A robot's stream over an unreliable network. It never blocks the camera, delivers only fresh
// results, and reconnects by itself, resuming where it left off. Given odometry, it has a pose at
// every moment. Safe to share between threads.
class LiveClient {
 public:
  // Runs on the client's own thread, one call at a time. It may call any method.
  using ResultHandler = std::function<void(const v1::Result&)>;

  // Connects in the background. Give each robot its own name in `start`: that is how a new stream
  // replaces the one that was cut.
  LiveClient(ConnectionOptions connection, v1::StreamStart start, ResultHandler on_result,
             LiveOptions options = {});

  // Replaces any frame of the same camera that is still waiting. A frame without odometry of its
  // own gets that of its capture time. A pose belief that only names a map, as after a ride in a
  // lift, goes with later frames until the server has had it.
  void Submit(v1::Frame frame);

  // At any rate, on the clock of the frames' capture times. Never blocks. InvalidArgument unless
  // the position is finite and the orientation is a unit quaternion.
  absl::Status AddOdometry(const google::protobuf::Timestamp& time, const v1::Pose& odom_from_base);

  // The pose at the newest odometry, with or without a connection. Late results correct it too.
  // Empty before the first tracked pose, and while the robot is lost or the pose too uncertain.
  std::optional<LivePose> pose() const;

  // OK while a stream is open. Otherwise why the last one ended or could not be opened.
  absl::Status status() const;
  // True after an error that trying again cannot cure: bad options, a refused token, or another
  // robot of the same name. No more results will come.
  bool gave_up() const;
  LiveCounts counts() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Waiting {
    v1::Frame frame;
    Clock::time_point submitted;
    std::optional<PoseKeeper::Mark> mark;
  };
  struct InFlight {
    Clock::time_point submitted;
    Clock::time_point sent;
    std::optional<PoseKeeper::Mark> mark;
    std::string told_map;
  };
  struct Remembered {
    v1::PoseBelief belief;
    Clock::time_point seen;
  };

  void KeepConnected(const std::stop_token& stop);
  absl::Status RunStream(const std::stop_token& stop);
  absl::Status Watch(const std::stop_token& stop);
  void SendFrames(Stream& stream, const std::stop_token& stop);
  void ReceiveResults(Stream& stream);
  // These want the mutex held.
  v1::StreamStart NextStart() const;
  void ReleaseFrames();
  void Enqueue(Waiting newest);
  void AddRememberedBelief(v1::Frame& frame) const;
  bool Account(const v1::Result& result);

  ConnectionOptions connection_;
  v1::StreamStart start_;
  const ResultHandler on_result_;
  const LiveOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  PoseKeeper keeper_;
  std::deque<Waiting> ahead_of_odometry_;  // When it is full, the oldest goes without.
  std::deque<Waiting> waiting_;            // At most one for each camera; cameras take turns.
  std::deque<InFlight> in_flight_;
  std::optional<Remembered> remembered_;
  bool resuming_ = false;  // No frame of this stream has carried the remembered belief yet.
  std::string told_map_;   // Named by the robot, and not yet heard by the server.
  absl::Status status_ = absl::UnavailableError("connecting");
  bool gave_up_ = false;
  LiveCounts counts_;

  std::jthread thread_;  // Last, so that it stops before the rest goes.
};

}  // namespace wayfix::client
