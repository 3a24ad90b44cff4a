#pragma once

#include <string>

#include <absl/status/statusor.h>

namespace wayfix {

struct Address {
  // From "HOST:PORT", with an IPv6 host in brackets. Port 0 asks for any free one.
  static absl::StatusOr<Address> Parse(const std::string& text);

  std::string ToString() const;

  std::string host;  // Without brackets.
  int port = 0;
};

// Judged by spelling alone, since a name could resolve to anything.
bool IsLoopback(const std::string& host);

}  // namespace wayfix
