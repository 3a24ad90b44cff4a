#include "server/rpc/blocking_call.h"

#include <utility>

#include <absl/cleanup/cleanup.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include "server/rpc/raw_request.h"

namespace wayfix {

BlockingCall::BlockingCall(grpc::ServerContext& context, Wire& wire, Backend backend)
    : context_(context),
      wire_(wire),
      backend_(backend),
      peer_(context.peer()),
      counted_(backend.arrivals.CountCall(peer_, pacing_)),
      timer_(backend.idle, [this] {
        if (!reading_ || !backend_.arrivals.HasUnderWay(peer_)) context_.TryCancel();
      }) {
  timer_.Pause();
}

void BlockingCall::SetPacing(Pacing pacing) {
  pacing_ = pacing;
  counted_ = backend_.arrivals.CountCall(peer_, pacing);
}

absl::StatusOr<bool> BlockingCall::Read(Message& message) {
  parsed_.reset();
  RawRequest request;
  reading_ = true;
  timer_.Restart();
  const bool more = wire_.Read(request.buffer());
  // gRPC reports a cut a moment after the read that it ends. A trip through the transport waits.
  if (!more) wire_.SendInitialMetadata();
  timer_.Pause();
  reading_ = false;
  if (context_.IsCancelled()) return Cancelled("the call was cut");
  if (!more) return false;
  request.Arrive(peer_, backend_.arrivals);
  Engine& engine = backend_.engine;
  ASSIGN_OR_RETURN(parsed_, Await(engine.workers().memory().parsed,
                                  request.Judge(*message.GetDescriptor(), engine.limits())));
  RETURN_IF_ERROR(request.Parse(message));
  return true;
}

absl::Status BlockingCall::ReadOnly(Message& message) {
  ASSIGN_OR_RETURN(const bool came, Read(message));
  return came ? absl::OkStatus() : InvalidArgument("the call has no request");
}

absl::Status BlockingCall::Write(const Message& message) {
  timer_.Restart();
  const bool written = wire_.Write(Serialized(message));
  timer_.Pause();
  return written ? absl::OkStatus() : Cancelled("the call was cut");
}

void BlockingCall::WriteLast(const Message& message) { wire_.WriteLast(Serialized(message), {}); }

absl::StatusOr<Reservation> BlockingCall::Await(ByteBudget& budget, std::size_t bytes) {
  Reservation reservation = budget.Await(bytes, [this] { return context_.IsCancelled(); }, pacing_);
  if (!reservation) return Cancelled("the call was cut");
  return reservation;
}

grpc::internal::MethodHandler* NewBlockingHandler(
    Backend backend, std::function<grpc::Status(BlockingCall&)> serve) {
  // Each stream may be a LocalizeFrame call, and people and scripts need some besides.
  static constexpr std::size_t kSpareCalls = 128;
  return new grpc::internal::TemplatedBidiStreamingHandler<BlockingCall::Wire, false>(
      [backend, serve = std::move(serve)](grpc::ServerContext* context, BlockingCall::Wire* wire) {
        const auto grant = backend.gate.Admit(TokenOf(*context), Role::kRead);
        if (!grant.ok()) return ToGrpc(grant.status());
        const std::size_t limit = backend.engine.limits().streams + kSpareCalls;
        const absl::Cleanup leave = [&] { --backend.blocking_calls; };
        if (++backend.blocking_calls > limit) {
          return ToGrpc(
              ResourceExhausted("{} calls are under way, which is the limit ({} more than "
                                "max_streams)",
                                limit, kSpareCalls));
        }
        BlockingCall call(*context, *wire, backend);
        return serve(call);
      });
}

int MethodIndex(const std::string& service, const std::string& method) {
  return google::protobuf::DescriptorPool::generated_pool()
      ->FindMethodByName(service + "." + method)
      ->index();
}

}  // namespace wayfix
