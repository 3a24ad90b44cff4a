// Each handler asks the gate itself. These cover what happens before, or without, a handler of
// ours.
#pragma once

#include <grpcpp/server_builder.h>

#include "server/access/gate.h"

namespace wayfix {

void GuardReflection(Gate& gate, grpc::ServerBuilder& builder);

}  // namespace wayfix
