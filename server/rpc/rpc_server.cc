#include "server/rpc/rpc_server.h"

#include <pthread.h>

#include <thread>
#include <utility>
#include <vector>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/rpc/guards.h"
#include "server/rpc/localize_call.h"
#include "server/rpc/map_service.h"

namespace wayfix {
namespace {

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const TlsSetup* tls, Gate& gate) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls->client_authority.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->client_authority;
  options.pem_key_cert_pairs.push_back({tls->server.key, tls->server.certificate});
  auto credentials = grpc::SslServerCredentials(options);
  TurnAwayStrangers(gate, *credentials);
  return credentials;
}

void Configure(const Limits& limits, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits.message_bytes);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings find a robot that vanished with no call under way, and clients may send their own.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1'000);
  // gRPC judges a message's size only after inflating it, and images are compressed already.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

}  // namespace

struct RpcServer::Parts {
  Parts(Engine& engine, Gate& gate)
      : idle(std::chrono::seconds(engine.limits().idle_seconds)),
        localization({engine, gate, idle}),
        maps({engine, gate, idle}) {}

  IdleWatch idle;
  LocalizationService localization;
  MapService maps;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::Server> server;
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
  builder.AddListeningPort(address.ToString(), CredentialsFor(tls, gate), &rpc->port_);
  builder.RegisterService(&parts.localization);
  builder.RegisterService(&parts.maps);
  Configure(engine.limits(), builder);
  GuardReflection(gate, builder);
  parts.queue = builder.AddCompletionQueue();
  parts.server = builder.BuildAndStart();
  if (!parts.server) {
    return Unavailable(
        "cannot listen on {}: the port is in use, or the address is not this machine's",
        address.ToString());
  }
  for (int served = 0; served < engine.workers().size(); served += kWorkersForEachThread) {
    parts.threads.emplace_back([&parts] {
      pthread_setname_np(pthread_self(), "streams");
      parts.localization.ServeStreams(*parts.queue);
    });
  }
  return rpc;
}

RpcServer::~RpcServer() {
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
