// What every call needs.
#pragma once

#include <atomic>
#include <string>

#include <google/protobuf/message_lite.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>

#include "server/access/gate.h"
#include "server/engine/engine.h"
#include "server/rpc/arrivals.h"
#include "server/rpc/idle_watch.h"
#include "server/wire/text.h"

namespace wayfix {

struct Backend {
  Engine& engine;
  Gate& gate;
  IdleWatch& idle;
  Arrivals& arrivals;
  std::atomic<std::size_t>& blocking_calls;
};

inline grpc::Status ToGrpc(const absl::Status& status) {
  // The two libraries number their codes alike.
  return {static_cast<grpc::StatusCode>(status.code()), Shorten(MessageOf(status))};
}

inline grpc::ByteBuffer Serialized(const google::protobuf::MessageLite& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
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
