// Localize runs on a completion queue, so an open stream costs no thread. gRPC 1.51's callback API
// would do too, but its threads nap for 100 ms whenever they have been idle for a second.
#pragma once

#include <thread>

#include "server/rpc/blocking_call.h"
#include "wayfix/v1/localization_service.grpc.pb.h"

namespace wayfix {

class LocalizationService final
    : public v1::LocalizationService::WithRawMethod_Localize<v1::LocalizationService::Service> {
 public:
  explicit LocalizationService(Backend backend);

  // The thread accepts and serves streams until the queue has been shut down, after the server.
  std::jthread ServeStreams(grpc::ServerCompletionQueue& queue);

 private:
  absl::Status AnswerFrame(BlockingCall& call);

  const Backend backend_;
};

}  // namespace wayfix
