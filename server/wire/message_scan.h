// Judges a request from its wire bytes. Two bytes there can become a hundred once parsed.
#pragma once

#include <cstddef>

#include <absl/status/statusor.h>
#include <google/protobuf/io/zero_copy_stream.h>
#include <google/protobuf/message.h>

#include "server/engine/limits.h"

namespace wayfix {

// The bytes that a message of `type` takes once parsed and converted, beyond its own length.
// ResourceExhausted, as soon as that is clear, if it has too many elements; InvalidArgument if it
// is malformed. Strings and bytes are skipped, so an image costs nothing to scan.
absl::StatusOr<std::size_t> MeasureExpansion(google::protobuf::io::ZeroCopyInputStream& bytes,
                                             const google::protobuf::Descriptor& type,
                                             const Limits& limits);

// Parses what says which request a refused one was: numbers and text, but no bytes, and no message
// that has a list.
void ParseOutline(google::protobuf::io::ZeroCopyInputStream& bytes,
                  google::protobuf::Message& message);

}  // namespace wayfix
