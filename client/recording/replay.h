// Sending recordings to a server: as queries, or as views.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include <absl/status/statusor.h>

#include "client/recording/recording.h"
#include "client/sdk/connection.h"
#include "client/sdk/map_client.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::client {

struct ReplayOptions {
  v1::StreamStart start;  // Replay sets the cameras and the pacing.
  bool use_poses = false;
  // Three keep a worker busy. With one, a round trip includes no queueing.
  std::size_t in_flight = 3;
};

struct Replayed {
  std::size_t camera = 0;  // Indexes the recordings.
  std::size_t index = 0;   // Indexes that recording's frames.
  v1::Result result;
  double round_trip_ms = 0;
};

// Opens a batch stream, with a camera for each recording.
v1::StreamStart MakeStart(std::span<const Recording> cameras, const ReplayOptions& options);

// Gives `frame` its recorded pose, if there is one, as an exact pose belief.
void SetRecordedPose(const RecordedFrame& recorded, v1::Frame& frame);

// Streams what one robot's cameras recorded together, merged by time or, without times, in step.
// Calls `on_result` for each frame in order; one that cannot be read gets STATUS_BAD_FRAME.
absl::Status Replay(const Connection& connection, std::span<const Recording> cameras,
                    const ReplayOptions& options,
                    const std::function<void(const Replayed&)>& on_result);

// Adds every frame as a view, with its place and pose. One that cannot be read is listed among the
// rejected. `on_progress` is told how many frames have gone.
absl::StatusOr<v1::AddViewsResponse> Upload(
    const MapClient& maps, const std::string& map, const Recording& recording,
    const std::function<void(std::size_t)>& on_progress = {});

}  // namespace wayfix::client
