#pragma once

#include <chrono>
#include <memory>
#include <stop_token>

#include <absl/status/statusor.h>

#include "client/sdk/connection.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::client {

// One frame on its own. Never changes the map.
absl::StatusOr<v1::Result> LocalizeFrame(
    const Connection& connection, const v1::LocalizeFrameRequest& request,
    std::chrono::milliseconds timeout = std::chrono::seconds(30));

// One robot's run of frames: each frame sent gets one result, in order. One thread may send while
// another receives, and any may cancel. A robot wants LiveClient, which is built on this.
class Stream {
 public:
  // Returns once the server has accepted `start`. `stop` cancels the wait.
  static absl::StatusOr<std::unique_ptr<Stream>> Open(
      const Connection& connection, const v1::StreamStart& start,
      std::chrono::milliseconds timeout = std::chrono::seconds(30),
      const std::stop_token& stop = {});

  // Ends the stream, without waiting for results still to come.
  ~Stream();

  const v1::StreamStarted& started() const;

  // Blocks while the server is behind. False once the stream has ended; Receive then says why.
  bool Send(v1::Frame frame);

  // Blocks for the next result. An error means that the stream has ended.
  absl::StatusOr<v1::Result> Receive();

  // Tells the server that no more frames will come, and waits for it to end the stream. Call it
  // after the last result.
  absl::Status Close();

  // Makes a blocked Send or Receive return: at once or, if the socket is full, after the
  // connection's `silence_timeout`.
  void Cancel();

 private:
  struct Call;

  explicit Stream(std::unique_ptr<Call> call);
  absl::Status Finish();

  std::unique_ptr<Call> call_;
};

}  // namespace wayfix::client
