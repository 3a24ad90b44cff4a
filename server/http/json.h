#pragma once

#include <string>
#include <string_view>

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

namespace wayfix {

using Json = nlohmann::json;

inline std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// `format` is "jpeg" or "png".
inline std::string ImageUrl(std::string_view format, const std::string& bytes) {
  return "data:image/" + std::string(format) + ";base64," + absl::Base64Escape(bytes);
}

}  // namespace wayfix
