#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace wayfix {

// Starts at 1 and is never reused. The default, 0, means "none".
template <typename Tag>
struct Id {
  std::uint64_t value = 0;

  explicit operator bool() const { return value != 0; }
  auto operator<=>(const Id&) const = default;
};

using MapId = Id<struct MapTag>;
using PlaceId = Id<struct PlaceTag>;
using PassId = Id<struct PassTag>;
using ViewId = Id<struct ViewTag>;
using LandmarkId = Id<struct LandmarkTag>;

// The shard that is in every scope. It holds the landmarks that belong to no place.
inline constexpr PlaceId kUnplaced{};

// The number, within its map, of the change set that last wrote a record; 0 if none has.
using Version = std::uint64_t;

}  // namespace wayfix

template <typename Tag>
struct std::hash<wayfix::Id<Tag>> {
  std::size_t operator()(wayfix::Id<Tag> id) const noexcept { return id.value; }
};
