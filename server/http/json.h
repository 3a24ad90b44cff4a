#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include <absl/strings/escaping.h>
#include <google/protobuf/util/json_util.h>
#include <nlohmann/json.hpp>

#include "common/wire/json_options.h"

namespace wayfix {

using Json = nlohmann::json;

inline std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Json ToJson(const google::protobuf::Message& message) {
  const auto options = JsonOptions(/*keep_defaults=*/true);
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text, options).ok()) return nullptr;
  return Json::parse(text);
}

// Rounds a number that is only drawn, so that it prints in a few digits.
inline double Thousandths(double value) { return std::round(1000 * value) / 1000; }

// `format` is "jpeg" or "png".
inline std::string ImageUrl(std::string_view format, const std::string& bytes) {
  return "data:image/" + std::string(format) + ";base64," + absl::Base64Escape(bytes);
}

}  // namespace wayfix
