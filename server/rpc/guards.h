// Each handler asks the gate itself. These cover what happens before, or without, a handler of
// ours.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include "server/access/gate.h"

namespace wayfix {

// Refuses a call without a valid token before its request is parsed. gRPC offers this only with
// TLS.
void TurnAwayStrangers(Gate& gate, grpc::ServerCredentials& tls);

void GuardReflection(Gate& gate, grpc::ServerBuilder& builder);

}  // namespace wayfix
