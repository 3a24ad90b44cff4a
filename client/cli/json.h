#pragma once

#include <string>

#include <google/protobuf/message.h>

namespace wayfix::client {

// Protobuf's JSON leaves out fields that are zero or empty, unless told to keep them.
enum class Defaults { kOmit, kKeep };

// On one line, with the proto's own field names.
std::string ToJson(const google::protobuf::Message& message, Defaults defaults = Defaults::kKeep);

}  // namespace wayfix::client
