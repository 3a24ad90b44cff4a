#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace wayfix {

// Names bytes by their content (XXH3, 128 bits). It finds accidents, not forgeries.
struct Digest {
  std::array<std::uint64_t, 2> words{};

  static Digest Of(std::string_view bytes);
  // The inverse of Bytes(). Any other length gives the zero digest, which names nothing.
  static Digest FromBytes(std::string_view bytes);

  std::string Bytes() const;  // 16, the same on every machine.
  std::string Hex() const;
  auto operator<=>(const Digest&) const = default;
};

}  // namespace wayfix
