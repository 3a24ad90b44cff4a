#include "server/access/address.h"

#include <arpa/inet.h>

#include <cstdint>

#include <absl/strings/numbers.h>

#include "common/status.h"

namespace wayfix {

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (colon == std::string::npos || address.host.empty() ||
      address.host.find_first_of(bracketed ? "/" : "/:") != std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return InvalidArgument("the address is '{}'; must be HOST:PORT", text);
  }
  return address;
}

std::string Address::ToString() const {
  if (host.find(':') == std::string::npos) return fmt::format("{}:{}", host, port);
  return fmt::format("[{}]:{}", host, port);
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace wayfix
