#include "server/rpc/rpc_server.h"

#include <thread>
#include <utility>
#include <vector>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/version_info.h>

#include "server/rpc/flow_meter.h"
#include "server/rpc/guards.h"
#include "server/rpc/localize_call.h"
#include "server/rpc/map_service.h"
#include "server/rpc/relay.h"

namespace wayfix {
namespace {

void Configure(const Limits& limits, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits.message_bytes);
  // Pings find a robot that vanished with no call under way, and clients may send their own.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1'000);
#if GRPC_CPP_VERSION_MINOR > 51
  // Releases after Debian 12's put off a stream's WINDOW_UPDATE until half of its window is used.
  // So they must know the window that the FlowMeter gives the client, or both sides wait.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, int{FlowMeter::kWindow});
#endif
  // gRPC judges a message's size only after inflating it, and images are compressed already.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

}  // namespace

struct RpcServer::Parts {
  Parts(Engine& engine, Gate& gate)
      : idle(std::chrono::seconds(engine.limits().idle_seconds)),
        backend{engine, gate, idle, arrivals, blocking_calls},
        localization(backend),
        maps(backend) {}

  IdleWatch idle;
  Arrivals arrivals;
  std::atomic<std::size_t> blocking_calls = 0;
  const Backend backend;
  LocalizationService localization;
  MapService maps;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<Relay> relay;
  std::vector<std::jthread> threads;
};

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const Address& address,
                                                            const TlsSetup* tls, Engine& engine,
                                                            Gate& gate) {
  constexpr int kWorkersForEachThread = 8;
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> rpc(new RpcServer);
  Parts& parts = *(rpc->parts_ = std::make_unique<Parts>(engine, gate));

  grpc::ServerBuilder builder;
  builder.RegisterService(&parts.localization);
  builder.RegisterService(&parts.maps);
  Configure(engine.limits(), builder);
  GuardReflection(gate, builder);
  parts.queue = builder.AddCompletionQueue();
  parts.server = builder.BuildAndStart();
  if (!parts.server) return Internal("gRPC could not start");
  for (int served = 0; served < engine.workers().size(); served += kWorkersForEachThread) {
    parts.threads.push_back(parts.localization.ServeStreams(*parts.queue));
  }
  ASSIGN_OR_RETURN(parts.relay, Relay::Start(address, tls, *parts.server, parts.backend));
  rpc->port_ = parts.relay->port();
  return rpc;
}

RpcServer::~RpcServer() {
  if (parts_->relay) parts_->relay->StopAccepting();
  if (parts_->server) {
    parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  }
  parts_->queue->Shutdown();
  parts_->threads.clear();
}

void RpcServer::SetHealthy(bool healthy) {
  parts_->server->GetHealthCheckService()->SetServingStatus(healthy);
}

}  // namespace wayfix
