// A key is a map's id, one letter for the kind of record, and what tells it from others of its
// kind. Numbers are big-endian, so keys sort as their ids do and a shard is a range of keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/map/ids.h"

namespace wayfix {

// The list of maps is kept as a map of its own.
inline constexpr MapId kCatalog{};

enum class Kind : char {
  // In every map: what the change log keeps.
  kHead = 'H',      // Its version numbers the last change set. A map exists while it has one.
  kChangeId = 'I',  // + slot: the id of a recent change set.
  // In the catalog.
  kLastMap = 'C',
  kName = 'N',    // + name: the map's id.
  kDebris = 'D',  // + map: records without a name, being imported or awaiting erasure.
  // Guards: records whose versions make change sets conflict.
  kEpoch = 'E',  // Written when places vanish or the map's frame moves.
  kSweep = 'G',  // Written when unused blobs are deleted.
  // Views and topology.
  kLayout = 'L',
  kPlace = 'p',  // + place
  kGrid = 'g',
  kPass = 'q',  // + pass
  kView = 'v',  // + view
  kModels = 'M',
  kHealth = 'h',
  kBlob = 'b',       // + digest: a view's pixels or a model's part.
  kBlobEntry = 'B',  // + digest: empty, so that blobs can be listed without being read.
  // Landmarks.
  kLastLandmark = 'c',
  kShard = 's',      // + place: how many landmarks it has.
  kLandmark = 'l',   // + place + landmark
  kLooks = 'a',      // + landmark
  kThumbnail = 't',  // + landmark
  kHome = 'x',       // + landmark: its place.
  kRetired = 'r',    // + landmark
  kNamed = 'n',      // + landmark: empty, so that the named ones can be listed.
};

std::string EncodeNumber(std::uint64_t number);
// The number in the first eight bytes; 0 if there are fewer.
std::uint64_t DecodeNumber(std::string_view bytes);

std::string Key(MapId map, Kind kind, std::string_view tail = {});

template <typename... Tags>
std::string Key(MapId map, Kind kind, Id<Tags>... ids)
  requires(sizeof...(Tags) > 0)
{
  return Key(map, kind, (EncodeNumber(ids.value) + ...));
}

// A whole key, taken apart.
struct ParsedKey {
  explicit ParsedKey(std::string_view key);

  template <typename IdType>
  IdType id(int position = 0) const {
    const std::size_t offset = position * sizeof(std::uint64_t);
    return {offset < tail.size() ? DecodeNumber(tail.substr(offset)) : 0};
  }

  MapId map;
  Kind kind{};
  std::string_view tail;
};

// For messages: "view 12", "landmark 7 of place 3".
std::string DescribeKey(std::string_view key);

}  // namespace wayfix
