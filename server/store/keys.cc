#include "server/store/keys.h"

#include <fmt/core.h>

#include "common/digest.h"

namespace wayfix {
namespace {

constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);

}  // namespace

std::string EncodeNumber(std::uint64_t number) {
  std::string bytes(kNumberBytes, '\0');
  for (std::size_t i = kNumberBytes; i-- > 0; number >>= 8) bytes[i] = static_cast<char>(number);
  return bytes;
}

std::uint64_t DecodeNumber(std::string_view bytes) {
  if (bytes.size() < kNumberBytes) return 0;
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes.substr(0, kNumberBytes)) number = number << 8 | byte;
  return number;
}

std::string Key(MapId map, Kind kind, std::string_view tail) {
  return (EncodeNumber(map.value) + static_cast<char>(kind)).append(tail);
}

ParsedKey::ParsedKey(std::string_view key) : map{DecodeNumber(key)} {
  if (key.size() <= kNumberBytes) return;
  kind = static_cast<Kind>(key[kNumberBytes]);
  tail = key.substr(kNumberBytes + 1);
}

std::string DescribeKey(std::string_view key) {
  const ParsedKey parsed(key);
  const std::uint64_t id = DecodeNumber(parsed.tail);
  switch (parsed.kind) {
    case Kind::kPlace:
      return fmt::format("place {}", id);
    case Kind::kGrid:
      return "the grid";
    case Kind::kPass:
      return fmt::format("pass {}", id);
    case Kind::kView:
      return fmt::format("view {}", id);
    case Kind::kModels:
      return "the list of models";
    case Kind::kBlob:
      return fmt::format("blob {}", Digest::FromBytes(parsed.tail).Hex());
    case Kind::kShard:
      return fmt::format("the shard of place {}", id);
    case Kind::kLandmark:
      return fmt::format("landmark {} of place {}", parsed.id<LandmarkId>(1).value, id);
    case Kind::kLooks:
      return fmt::format("the appearances of landmark {}", id);
    case Kind::kThumbnail:
      return fmt::format("the thumbnail of landmark {}", id);
    default:
      return fmt::format("record {} of kind {}", id, static_cast<int>(parsed.kind));
  }
}

}  // namespace wayfix
