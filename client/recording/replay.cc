#include "client/recording/replay.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <tuple>
#include <utility>
#include <vector>

#include "client/recording/frame_loader.h"
#include "client/recording/text_file.h"
#include "client/sdk/stream.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

using Clock = std::chrono::steady_clock;

struct Turn {
  std::size_t camera = 0;
  std::size_t index = 0;
};

std::vector<Turn> MergeCameras(std::span<const Recording> cameras) {
  std::vector<Turn> turns;
  bool timed = true;
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    for (std::size_t index = 0; index < cameras[camera].frames.size(); ++index) {
      turns.push_back({camera, index});
      timed = timed && cameras[camera].frames[index].capture_time;
    }
  }
  if (cameras.size() == 1) return turns;
  std::ranges::sort(turns, {}, [&](const Turn& turn) {
    const std::vector<RecordedFrame>& frames = cameras[turn.camera].frames;
    const double moment = timed ? static_cast<double>(frames[turn.index].capture_time->count())
                                : static_cast<double>(turn.index) / frames.size();
    return std::tuple(moment, turn.camera, turn.index);
  });
  return turns;
}

// Keeps a few frames in flight, and their results in order with those of unreadable frames.
class Replayer {
 public:
  Replayer(Stream& stream, std::span<const Recording> cameras, const ReplayOptions& options)
      : stream_(stream), cameras_(cameras), use_poses_(options.use_poses) {
    const bool with_range = options.start.landmarks() != v1::LANDMARK_MODE_OFF;
    for (const Recording& recording : cameras) loaders_.emplace_back(recording, with_range);
  }

  std::size_t pending() const { return pending_.size(); }

  void Send(const Turn& turn) {
    const Recording& recording = cameras_[turn.camera];
    Pending& next = pending_.emplace_back();
    next.replayed = {.camera = turn.camera, .index = turn.index};
    absl::StatusOr<v1::Frame> frame = Load(turn);
    next.sent = Clock::now();
    ++sequence_;
    if (frame.ok()) {
      frame->set_sequence(sequence_);
      stream_.Send(*std::move(frame));  // If this fails, so will Receive, with the reason.
      return;
    }
    v1::Result& result = next.replayed.result;
    result.set_sequence(sequence_);
    result.set_source(recording.Source(recording.frames[turn.index]));
    result.set_status(v1::STATUS_BAD_FRAME);
    result.set_reason(NameAsText(MessageOf(frame.status())));
  }

  absl::StatusOr<Replayed> Receive() {
    auto [replayed, sent] = std::move(pending_.front());
    pending_.pop_front();
    if (replayed.result.status() == v1::STATUS_BAD_FRAME) return std::move(replayed);
    ASSIGN_OR_RETURN(replayed.result, stream_.Receive());
    replayed.round_trip_ms = std::chrono::duration<double, std::milli>(Clock::now() - sent).count();
    return std::move(replayed);
  }

 private:
  struct Pending {
    Replayed replayed;
    Clock::time_point sent;
  };

  absl::StatusOr<v1::Frame> Load(const Turn& turn) {
    const Recording& recording = cameras_[turn.camera];
    ASSIGN_OR_RETURN(v1::Frame frame, loaders_[turn.camera].Load(turn.index));
    if (cameras_.size() > 1) frame.set_camera(recording.name);
    if (use_poses_) SetRecordedPose(recording.frames[turn.index], frame);
    // gRPC would end the whole stream over it.
    constexpr std::size_t kEnvelopeBytes = 32;
    const std::size_t limit = stream_.started().limits().message_bytes();
    if (const std::size_t size = frame.ByteSizeLong() + kEnvelopeBytes; limit > 0 && size > limit) {
      return ResourceExhausted("the frame has {} bytes; the server's limit is {}", size, limit);
    }
    return frame;
  }

  Stream& stream_;
  std::span<const Recording> cameras_;
  bool use_poses_;
  std::deque<FrameLoader> loaders_;
  std::deque<Pending> pending_;
  std::uint64_t sequence_ = 0;
};

}  // namespace

v1::StreamStart MakeStart(std::span<const Recording> cameras, const ReplayOptions& options) {
  v1::StreamStart start = options.start;
  start.set_pacing(v1::PACING_BATCH);
  for (const Recording& recording : cameras) {
    v1::Camera& camera = *start.add_cameras();
    if (cameras.size() > 1) camera.set_name(recording.name);
    if (const auto calibration = recording.SentCalibration()) {
      *camera.mutable_calibration() = ToWire(*calibration);
    }
    // A recording's poses are the camera's own.
    if (options.use_poses) *camera.mutable_base_from_camera() = ToWire(Rigid3());
  }
  return start;
}

void SetRecordedPose(const RecordedFrame& recorded, v1::Frame& frame) {
  if (const auto& pose = recorded.map_from_camera) {
    *frame.mutable_pose_belief()->mutable_gaussian()->mutable_pose() = ToWire(*pose);
  }
}

absl::Status Replay(const Connection& connection, std::span<const Recording> cameras,
                    const ReplayOptions& options,
                    const std::function<void(const Replayed&)>& on_result) {
  ASSIGN_OR_RETURN(const auto stream, Stream::Open(connection, MakeStart(cameras, options)));
  Replayer replayer(*stream, cameras, options);
  const std::vector<Turn> turns = MergeCameras(cameras);
  for (auto next = turns.begin(); next != turns.end() || replayer.pending() > 0;) {
    if (next != turns.end() && replayer.pending() < options.in_flight) {
      replayer.Send(*next++);
    } else {
      ASSIGN_OR_RETURN(const Replayed replayed, replayer.Receive());
      on_result(replayed);
    }
  }
  return stream->Close();
}

absl::StatusOr<v1::AddViewsResponse> Upload(const MapClient& maps, const std::string& map,
                                            const Recording& recording,
                                            const std::function<void(std::size_t)>& on_progress) {
  v1::AddViewsRequest::Start start;
  start.set_map(map);
  start.set_recording(recording.name);
  if (const auto calibration = recording.SentCalibration()) {
    *start.mutable_calibration() = ToWire(*calibration);
  }
  FrameLoader loader(recording);
  v1::AddViewsResponse unread;
  const auto send_all = [&](const std::function<bool(MapClient::NewView)>& send) {
    unread.Clear();
    for (std::size_t i = 0; i < recording.frames.size(); ++i) {
      const RecordedFrame& recorded = recording.frames[i];
      absl::StatusOr<v1::Frame> frame = loader.Load(i);
      if (on_progress) on_progress(i + 1);
      if (!frame.ok()) {
        v1::AddViewsResponse::Rejection& rejection = *unread.add_rejected();
        rejection.set_source(recording.Source(recorded));
        rejection.set_reason(NameAsText(MessageOf(frame.status())));
        continue;
      }
      MapClient::NewView view;
      *view.mutable_frame() = *std::move(frame);
      view.set_place(recorded.place);
      if (recorded.map_from_camera) {
        *view.mutable_map_from_camera() = ToWire(*recorded.map_from_camera);
      }
      if (!send(std::move(view))) return;
    }
  };
  ASSIGN_OR_RETURN(v1::AddViewsResponse response, maps.AddViews(start, send_all));
  response.MergeFrom(unread);
  return response;
}

}  // namespace wayfix::client
