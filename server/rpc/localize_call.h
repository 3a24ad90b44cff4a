// Localize runs on a completion queue, so an open stream costs no thread. gRPC 1.51's callback API
// would do too, but its threads nap for 100 ms whenever they have been idle for a second.
#pragma once

#include "server/rpc/calls.h"
#include "wayfix/v1/localization_service.grpc.pb.h"

namespace wayfix {

class LocalizationService final
    : public v1::LocalizationService::WithAsyncMethod_Localize<v1::LocalizationService::Service> {
 public:
  explicit LocalizationService(Backend backend) : backend_(backend) {}

  // Accepts and serves streams until the queue has been shut down, after the server.
  void ServeStreams(grpc::ServerCompletionQueue& queue);

  grpc::Status LocalizeFrame(grpc::ServerContext* context, const v1::LocalizeFrameRequest* request,
                             v1::Result* result) override;

 private:
  const Backend backend_;
};

}  // namespace wayfix
