#include "client/sdk/stream.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "client/sdk/channel.h"
#include "common/status.h"
#include "wayfix/v1/localization_service.grpc.pb.h"

namespace wayfix::client {
namespace {

// Cancels a call unless the thread is destroyed first. A gRPC deadline would bound the whole
// stream, and not only its start.
std::jthread CancelAfter(std::chrono::milliseconds timeout, grpc::ClientContext& context) {
  return std::jthread([timeout, &context](const std::stop_token& disarmed) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, disarmed, timeout, [] { return false; });
    if (!disarmed.stop_requested()) context.TryCancel();
  });
}

}  // namespace

absl::StatusOr<v1::Result> LocalizeFrame(const Connection& connection,
                                         const v1::LocalizeFrameRequest& request,
                                         std::chrono::milliseconds timeout) {
  const auto context = connection->NewContext();
  context->set_deadline(std::chrono::system_clock::now() + timeout);
  v1::Result result;
  RETURN_IF_ERROR(connection->Explain(v1::LocalizationService::Stub(connection->transport())
                                          .LocalizeFrame(context.get(), request, &result)));
  return result;
}

struct Stream::Call {
  Connection connection;
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::LocalizeRequest, v1::LocalizeResponse>> messages;
  v1::StreamStarted started;
  std::mutex write_mutex;              // gRPC forbids a write during or after Finish.
  std::optional<absl::Status> ending;  // Set by Finish, under the mutex.
};

absl::StatusOr<std::unique_ptr<Stream>> Stream::Open(const Connection& connection,
                                                     const v1::StreamStart& start,
                                                     std::chrono::milliseconds timeout,
                                                     const std::stop_token& stop) {
  std::unique_ptr<Stream> stream(new Stream(std::make_unique<Call>()));
  Call& call = *stream->call_;
  call.connection = connection;
  call.context = connection->NewContext(start.robot());

  const std::stop_callback on_stop(stop, [&] { call.context->TryCancel(); });
  const std::jthread timer = CancelAfter(timeout, *call.context);
  call.messages =
      v1::LocalizationService::Stub(connection->transport()).Localize(call.context.get());
  v1::LocalizeRequest request;
  *request.mutable_start() = start;
  call.messages->Write(request);
  v1::LocalizeResponse response;
  if (call.messages->Read(&response)) {
    call.started = response.started();
    return stream;
  }
  absl::Status ending = stream->Finish();
  if (ending.ok() || (absl::IsCancelled(ending) && !stop.stop_requested())) {
    return connection->Explain({grpc::UNAVAILABLE, "the stream was not accepted in time"});
  }
  return ending;
}

Stream::Stream(std::unique_ptr<Call> call) : call_(std::move(call)) {}

Stream::~Stream() {
  Cancel();
  Finish().IgnoreError();
}

const v1::StreamStarted& Stream::started() const { return call_->started; }

bool Stream::Send(v1::Frame frame) {
  v1::LocalizeRequest request;
  *request.mutable_frame() = std::move(frame);
  const std::lock_guard lock(call_->write_mutex);
  return !call_->ending && call_->messages->Write(request);
}

absl::StatusOr<v1::Result> Stream::Receive() {
  v1::LocalizeResponse response;
  if (!call_->ending && call_->messages->Read(&response)) {
    return std::move(*response.mutable_result());
  }
  RETURN_IF_ERROR(Finish());
  return Unavailable("the server ended the stream");
}

absl::Status Stream::Close() {
  if (const std::lock_guard lock(call_->write_mutex); !call_->ending) call_->messages->WritesDone();
  while (Receive().ok()) {
  }
  return Finish();
}

void Stream::Cancel() { call_->context->TryCancel(); }

absl::Status Stream::Finish() {
  const std::lock_guard lock(call_->write_mutex);
  if (!call_->ending) call_->ending = call_->connection->Explain(call_->messages->Finish());
  return *call_->ending;
}

}  // namespace wayfix::client
