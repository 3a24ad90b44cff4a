#pragma once

#include <string>
#include <string_view>

namespace wayfix {

// A message may quote what was sent, which could be megabytes.
inline constexpr std::size_t kMessageBytes = 2000;

// The first `bytes` of UTF-8 text, or fewer so that no character is split.
inline std::string Shorten(std::string_view text, std::size_t bytes = kMessageBytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes));
}

}  // namespace wayfix
