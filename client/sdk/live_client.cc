#include "client/sdk/live_client.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/sdk/backoff.h"
#include "client/sdk/stream.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

constexpr std::size_t kMostAheadOfOdometry = 32;

// A missing map is not among these: it may be on its way back, by import.
bool IsIncurable(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsUnauthenticated(status) ||
         absl::IsPermissionDenied(status) || absl::IsAborted(status);
}

// A pose belief is about one map, so the candidates of the others count as "somewhere else".
v1::PoseBelief AsBelief(const v1::Result& result) {
  v1::PoseBelief belief;
  belief.set_map(result.map());
  for (const v1::Candidate& candidate : result.candidates()) {
    if (!candidate.map().empty() && candidate.map() != result.map()) continue;
    v1::PoseBelief::Place& place = *belief.mutable_places()->add_places();
    place.set_place(candidate.place());
    place.set_view_id(candidate.view_id());
    place.set_weight(candidate.probability());
  }
  return belief;
}

// Empty unless the frame's pose belief names a map and nothing more.
std::string ToldMap(const v1::Frame& frame) {
  const v1::PoseBelief& belief = frame.pose_belief();
  return belief.form_case() == v1::PoseBelief::FORM_NOT_SET ? belief.map() : "";
}

}  // namespace

LiveClient::LiveClient(ConnectionOptions connection, v1::StreamStart start, ResultHandler on_result,
                       LiveOptions options)
    : connection_(std::move(connection)),
      start_(std::move(start)),
      on_result_(std::move(on_result)),
      options_(options) {
  start_.set_pacing(v1::PACING_LIVE);
  // Cancelling does not free a write that is stuck in a full socket. Only the socket's end does.
  connection_.silence_timeout = options_.stall_timeout;
  thread_ = std::jthread([this](const std::stop_token& stop) { KeepConnected(stop); });
}

void LiveClient::Submit(v1::Frame frame) {
  const std::lock_guard lock(mutex_);
  ++counts_.submitted;
  if (std::string map = ToldMap(frame); !map.empty()) told_map_ = std::move(map);
  ahead_of_odometry_.push_back({std::move(frame), Clock::now()});
  ReleaseFrames();
  changed_.notify_all();
}

absl::Status LiveClient::AddOdometry(const google::protobuf::Timestamp& time,
                                     const v1::Pose& odom_from_base) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(keeper_.AddOdometry(SinceEpoch(time), odom_from_base));
  if (!ahead_of_odometry_.empty()) {
    ReleaseFrames();
    changed_.notify_all();
  }
  return absl::OkStatus();
}

std::optional<LivePose> LiveClient::pose() const {
  const std::lock_guard lock(mutex_);
  return keeper_.pose();
}

absl::Status LiveClient::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

bool LiveClient::gave_up() const {
  const std::lock_guard lock(mutex_);
  return gave_up_;
}

LiveCounts LiveClient::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void LiveClient::KeepConnected(const std::stop_token& stop) {
  Backoff backoff(options_.first_backoff, options_.longest_backoff);
  while (!stop.stop_requested()) {
    const std::uint64_t answered_before = counts().answered;
    const absl::Status ending = RunStream(stop);

    std::unique_lock lock(mutex_);
    status_ = ending;
    counts_.lost += std::exchange(in_flight_, {}).size();
    gave_up_ = IsIncurable(ending);
    if (gave_up_) return;
    if (counts_.answered > answered_before) backoff.Reset();
    changed_.wait_for(lock, stop, backoff.Next(), [] { return false; });
  }
}

// Connects anew each time: the old connection may be the one that stalled.
absl::Status LiveClient::RunStream(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Connection connection, Connect(connection_));
  std::unique_lock lock(mutex_);
  const v1::StreamStart start = NextStart();
  lock.unlock();
  ASSIGN_OR_RETURN(const std::unique_ptr<Stream> stream,
                   Stream::Open(connection, start, options_.stall_timeout, stop));
  lock.lock();
  keeper_.Configure(stream->started());
  status_ = absl::OkStatus();
  // A pose that odometry has carried on says more than candidates that the robot has left behind.
  resuming_ = !start.has_resume();
  ++counts_.streams;
  lock.unlock();
  const std::jthread receiver([&] { ReceiveResults(*stream); });
  const std::jthread sender([&](const std::stop_token& ended) { SendFrames(*stream, ended); });
  absl::Status ending = Watch(stop);
  stream->Cancel();
  return ending;
}

// Returns when the stream has failed or stalled.
absl::Status LiveClient::Watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Clock::time_point owed_since =
        in_flight_.empty() ? Clock::now() : in_flight_.front().sent;
    const Clock::time_point deadline = owed_since + options_.stall_timeout;
    if (Clock::now() >= deadline) {
      return DeadlineExceeded("no answer for {} ms", options_.stall_timeout.count());
    }
    if (changed_.wait_until(lock, stop, deadline, [&] { return !status_.ok(); })) return status_;
  }
  return Cancelled("the client was stopped");
}

void LiveClient::SendFrames(Stream& stream, const std::stop_token& stop) {
  const auto can_send = [&] {
    return !waiting_.empty() && in_flight_.size() < options_.max_in_flight;
  };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    ReleaseFrames();
    if (!can_send()) {
      if (ahead_of_odometry_.empty()) {
        changed_.wait(lock, stop, [&] { return can_send() || !ahead_of_odometry_.empty(); });
      } else {
        changed_.wait_until(
            lock, stop, ahead_of_odometry_.front().submitted + options_.odometry_wait, can_send);
      }
      continue;
    }
    Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    if (Clock::now() - next.submitted > options_.max_age) {
      ++counts_.late;
      continue;
    }
    if (!told_map_.empty() && !next.frame.has_pose_belief()) {
      next.frame.mutable_pose_belief()->set_map(told_map_);
    }
    if (std::exchange(resuming_, false)) AddRememberedBelief(next.frame);
    in_flight_.push_back({.submitted = next.submitted,
                          .sent = Clock::now(),
                          .mark = std::move(next.mark),
                          .told_map = ToldMap(next.frame)});
    lock.unlock();
    if (!stream.Send(std::move(next.frame))) return;
    lock.lock();
  }
}

void LiveClient::ReceiveResults(Stream& stream) {
  while (true) {
    const absl::StatusOr<v1::Result> result = stream.Receive();
    std::unique_lock lock(mutex_);
    changed_.notify_all();
    if (!result.ok() || in_flight_.empty()) {
      status_ = result.ok() ? Internal("a result came for no frame") : result.status();
      return;
    }
    const bool fresh = Account(*result);
    lock.unlock();
    if (fresh) on_result_(*result);
  }
}

v1::StreamStart LiveClient::NextStart() const {
  v1::StreamStart start = start_;
  // The caller's own `resume` holds until a server has answered.
  if (counts_.answered > 0) start.clear_resume();
  const std::optional<v1::Resume> resume = keeper_.resume();
  if (resume && (told_map_.empty() || told_map_ == resume->map()))
    *start.mutable_resume() = *resume;
  return start;
}

// Passes on, in order, the frames whose odometry has come or is not worth waiting for.
void LiveClient::ReleaseFrames() {
  for (; !ahead_of_odometry_.empty(); ahead_of_odometry_.pop_front()) {
    Waiting& next = ahead_of_odometry_.front();
    v1::Frame& frame = next.frame;
    const bool awaited = frame.has_capture_time() && !frame.has_odom_from_base() &&
                         keeper_.Awaits(SinceEpoch(frame.capture_time()));
    if (awaited && Clock::now() - next.submitted < options_.odometry_wait &&
        ahead_of_odometry_.size() <= kMostAheadOfOdometry) {
      return;
    }
    next.mark = keeper_.MarkFrame(frame);
    if (next.mark) *frame.mutable_odom_from_base() = next.mark->odom_from_base;
    Enqueue(std::move(next));
  }
}

void LiveClient::Enqueue(Waiting newest) {
  const auto older = std::ranges::find_if(waiting_, [&](const Waiting& waiting) {
    return waiting.frame.camera() == newest.frame.camera();
  });
  if (older == waiting_.end()) {
    waiting_.push_back(std::move(newest));
  } else {
    *older = std::move(newest);
    ++counts_.skipped;
  }
}

// The robot's own pose belief, being newer, wins.
void LiveClient::AddRememberedBelief(v1::Frame& frame) const {
  if (!remembered_ || frame.has_pose_belief()) return;
  const std::chrono::duration<double> away = Clock::now() - remembered_->seen;
  const double trust = std::exp2(-away / options_.belief_half_life);
  *frame.mutable_pose_belief() = remembered_->belief;
  v1::PoseBelief::Places& places = *frame.mutable_pose_belief()->mutable_places();
  for (v1::PoseBelief::Place& place : *places.mutable_places()) {
    place.set_weight(place.weight() * trust);
  }
}

// Returns whether the result is one to deliver.
bool LiveClient::Account(const v1::Result& result) {
  const InFlight frame = std::move(in_flight_.front());
  in_flight_.pop_front();
  if (result.status() == v1::STATUS_SKIPPED) {
    ++counts_.skipped;
    return false;
  }
  keeper_.Apply(result, frame.mark);
  // Cleared by a bad frame too, since an unknown map would make every later frame bad.
  if (frame.told_map == told_map_) told_map_.clear();
  if (!result.candidates().empty()) remembered_ = {AsBelief(result), frame.submitted};
  const bool fresh = Clock::now() - frame.submitted <= options_.max_age;
  ++(fresh ? counts_.answered : counts_.late);
  return fresh;
}

}  // namespace wayfix::client
