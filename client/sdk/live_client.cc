#include "client/sdk/live_client.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/sdk/backoff.h"
#include "client/sdk/stream.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// A missing map is not among these: it may be on its way back, by import.
bool IsIncurable(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsUnauthenticated(status) ||
         absl::IsPermissionDenied(status) || absl::IsAborted(status);
}

v1::PoseBelief::Places AsPlaces(const v1::Result& result) {
  v1::PoseBelief::Places places;
  for (const v1::Candidate& candidate : result.candidates()) {
    v1::PoseBelief::Place& place = *places.add_places();
    place.set_place(candidate.place());
    place.set_view_id(candidate.view_id());
    place.set_weight(candidate.probability());
  }
  return places;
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
  const auto older = std::ranges::find_if(
      waiting_, [&](const Waiting& waiting) { return waiting.frame.camera() == frame.camera(); });
  Waiting newest{std::move(frame), Clock::now()};
  if (older == waiting_.end()) {
    waiting_.push_back(std::move(newest));
  } else {
    *older = std::move(newest);
    ++counts_.skipped;
  }
  changed_.notify_all();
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
  ASSIGN_OR_RETURN(const std::unique_ptr<Stream> stream,
                   Stream::Open(connection, start_, options_.stall_timeout, stop));
  {
    const std::lock_guard lock(mutex_);
    status_ = absl::OkStatus();
    resuming_ = true;
    ++counts_.streams;
  }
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
  while (changed_.wait(lock, stop, can_send) && !stop.stop_requested()) {
    Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    if (Clock::now() - next.submitted > options_.max_age) {
      ++counts_.late;
      continue;
    }
    if (std::exchange(resuming_, false)) AddRememberedBelief(next.frame);
    in_flight_.push_back({.submitted = next.submitted, .sent = Clock::now()});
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

// The robot's own pose belief, being newer, wins.
void LiveClient::AddRememberedBelief(v1::Frame& frame) const {
  if (!remembered_ || frame.has_pose_belief()) return;
  const std::chrono::duration<double> away = Clock::now() - remembered_->seen;
  const double trust = std::exp2(-away / options_.belief_half_life);
  v1::PoseBelief::Places& places = *frame.mutable_pose_belief()->mutable_places();
  places = remembered_->places;
  for (v1::PoseBelief::Place& place : *places.mutable_places()) {
    place.set_weight(place.weight() * trust);
  }
}

// Returns whether the result is one to deliver.
bool LiveClient::Account(const v1::Result& result) {
  const Clock::time_point submitted = in_flight_.front().submitted;
  in_flight_.pop_front();
  if (result.status() == v1::STATUS_SKIPPED) {
    ++counts_.skipped;
    return false;
  }
  if (!result.candidates().empty()) remembered_ = {AsPlaces(result), submitted};
  const bool fresh = Clock::now() - submitted <= options_.max_age;
  ++(fresh ? counts_.answered : counts_.late);
  return fresh;
}

}  // namespace wayfix::client
