#pragma once

#include <string>

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "server/rpc/calls.h"
#include "server/wire/message_scan.h"

namespace wayfix {

// A request as it came, on its way to being parsed: Arrive, Judge, take room for it, Parse.
class RawRequest {
 public:
  grpc::ByteBuffer* buffer() { return &bytes_; }
  std::size_t length() const { return bytes_.Length(); }

  // Takes over the reservation under which the bytes came in.
  void Arrive(const std::string& peer, Arrivals& arrivals) {
    arriving_ = arrivals.Claim(peer, length());
  }

  // The bytes that parsing will take.
  std::size_t Judge(const google::protobuf::Descriptor& type, const Limits& limits) {
    grpc::ProtoBufferReader reader(&bytes_);
    const absl::StatusOr<std::size_t> expansion = MeasureExpansion(reader, type, limits);
    verdict_ = expansion.status();
    return length() + expansion.value_or(0);
  }

  // Lets go of the bytes. A request that was judged to have too many elements gives
  // ResourceExhausted, and leaves its outline in `message`.
  absl::Status Parse(google::protobuf::Message& message) {
    {
      grpc::ProtoBufferReader reader(&bytes_);
      if (absl::IsResourceExhausted(verdict_)) ParseOutline(reader, message);
      if (verdict_.ok() && !message.ParseFromZeroCopyStream(&reader)) {
        verdict_ = InvalidArgument("the request is not a valid {}", message.GetTypeName());
      }
    }
    bytes_.Clear();
    arriving_.reset();
    return verdict_;
  }

 private:
  Reservation arriving_;
  grpc::ByteBuffer bytes_;
  absl::Status verdict_;
};

}  // namespace wayfix
