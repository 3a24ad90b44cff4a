#include "common/digest.h"

#include <xxhash.h>

#include <cstring>

#include <fmt/core.h>

namespace wayfix {

Digest Digest::Of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {{hash.high64, hash.low64}};
}

Digest Digest::FromBytes(std::string_view bytes) {
  XXH128_canonical_t canonical;
  if (bytes.size() != sizeof canonical.digest) return {};
  std::memcpy(canonical.digest, bytes.data(), bytes.size());
  const XXH128_hash_t hash = XXH128_hashFromCanonical(&canonical);
  return {{hash.high64, hash.low64}};
}

std::string Digest::Bytes() const {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, {.low64 = words[1], .high64 = words[0]});
  return {std::begin(canonical.digest), std::end(canonical.digest)};
}

std::string Digest::Hex() const { return fmt::format("{:016x}{:016x}", words[0], words[1]); }

}  // namespace wayfix
