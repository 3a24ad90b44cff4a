#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <absl/status/status.h>

#include "common/image_codec.h"

namespace wayfix {

// What the server refuses beyond. Each refusal names the setting, which is "max_" and the field.
struct Limits {
  int message_bytes = 64 << 20;
  std::int64_t image_pixels = kDefaultMaxImagePixels;
  std::size_t particles = 100'000;  // Also bounds the places of a pose belief.
  std::size_t streams = 512;
  std::size_t places = 10'000;
  std::size_t views = 200'000;
  int shard_landmarks = 2'000;  // Past it, a new landmark replaces the least useful.
  std::size_t name_bytes = 200;
  // A call that neither sends nor reads for this long is dropped.
  int idle_seconds = 60;

  // Long enough for any path.
  static constexpr std::size_t kSourceBytes = 4096;
  static constexpr std::size_t kCameras = 8;

  // `what` is as in "the map's name".
  absl::Status CheckName(std::string_view what, std::string_view name) const;
};

// ResourceExhausted if `count` is over `limit`. `things` is the plural in the setting's name.
absl::Status CheckCount(std::string_view things, std::size_t count, std::size_t limit);

}  // namespace wayfix
