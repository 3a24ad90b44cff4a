// What every call needs.
#pragma once

#include <string>

#include <grpcpp/server_context.h>

#include "server/access/gate.h"
#include "server/engine/engine.h"
#include "server/rpc/idle_watch.h"
#include "server/wire/text.h"

namespace wayfix {

struct Backend {
  Engine& engine;
  Gate& gate;
  IdleWatch& idle;
};

inline grpc::Status ToGrpc(const absl::Status& status) {
  // The two libraries number their codes alike.
  return {static_cast<grpc::StatusCode>(status.code()), Shorten(MessageOf(status))};
}

inline std::string TokenOf(const std::multimap<grpc::string_ref, grpc::string_ref>& metadata) {
  const auto found = metadata.find("authorization");
  if (found == metadata.end()) return "";
  return TokenOf(std::string_view(found->second.data(), found->second.size()));
}

inline std::string TokenOf(const grpc::ServerContextBase& context) {
  return TokenOf(context.client_metadata());
}

}  // namespace wayfix
