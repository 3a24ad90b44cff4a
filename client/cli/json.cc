#include "client/cli/json.h"

#include <tuple>

#include <google/protobuf/util/json_util.h>

#include "common/wire/json_options.h"

namespace wayfix::client {

std::string ToJson(const google::protobuf::Message& message, Defaults defaults) {
  const auto options = JsonOptions(defaults == Defaults::kKeep);
  std::string json;
  // Only an Any or an impossible timestamp could fail it, and the API sends neither.
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

}  // namespace wayfix::client
