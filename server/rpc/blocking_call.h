// Calls that have a thread of gRPC's to wait on. gRPC's generated handlers parse a request before
// anyone can judge it, so these take their place, and treat every call as a stream of bytes.
#pragma once

#include <functional>
#include <string>

#include <google/protobuf/message.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include "server/rpc/calls.h"

namespace wayfix {

// Its reads and writes end when the client stalls.
class BlockingCall {
 public:
  using Message = google::protobuf::Message;
  using Wire = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  BlockingCall(grpc::ServerContext& context, Wire& wire, Backend backend);

  grpc::ServerContext& context() { return context_; }

  // A call is live until it says otherwise.
  void SetPacing(Pacing pacing);

  // False at the end of the client's messages; Cancelled if the call was cut instead. The message
  // has room in the budget until the next read, and must be gone by then. For ResourceExhausted,
  // see RawRequest::Parse.
  absl::StatusOr<bool> Read(Message& message);
  // For a call that has one request.
  absl::Status ReadOnly(Message& message);

  absl::Status Write(const Message& message);
  // Goes out together with the status.
  void WriteLast(const Message& message);

  // Waits for `bytes` of `budget`. Cancelled if the call is cut first.
  absl::StatusOr<Reservation> Await(ByteBudget& budget, std::size_t bytes);

 private:
  grpc::ServerContext& context_;
  Wire& wire_;
  const Backend backend_;
  const std::string peer_;
  Pacing pacing_ = Pacing::kLive;
  std::shared_ptr<void> counted_;
  Reservation parsed_;
  std::atomic<bool> reading_ = false;
  IdleWatch::Timer timer_;  // Last, so that it stops before the rest goes.
};

// A handler for MarkMethodStreamed, which takes it over. It refuses a call without a valid token
// before anything is read.
grpc::internal::MethodHandler* NewBlockingHandler(Backend backend,
                                                  std::function<grpc::Status(BlockingCall&)> serve);

// The position of a method in its service, both by name.
int MethodIndex(const std::string& service, const std::string& method);

}  // namespace wayfix
