#pragma once

#include "common/byte_budget.h"
#include "common/image.h"

namespace wayfix {

// The memory that requests may hold in the whole server, however many clients and workers there
// are. Whoever holds bytes of one budget waits only for those below it, so none waits in a circle.
struct MemoryBudget {
  // A raw 640 x 480 frame with depth is small, and a raw 1080p one is medium.
  static constexpr std::size_t kSmallMessage = 2 * kMebibyte;
  static constexpr std::size_t kMediumMessage = 16 * kMebibyte;
  // A frame's pictures and features at the working size, or a lens's undistortion table.
  static constexpr std::size_t kWorkingFrame = 5 * kMebibyte / 2;

  // What a worker needs for `frame`: its decoded images, and the stages' scratch space.
  static std::size_t ToProcess(const FrameData& frame, std::int64_t max_pixels) {
    constexpr std::size_t kScratch = 4 * kMebibyte;
    return kScratch + BytesToDecode(frame.image, max_pixels) +
           (frame.range ? BytesToDecode(frame.range->image, max_pixels) : 0);
  }

  // What uploads and imports keep between their messages.
  ByteBudget uploads{{32 * kWorkingFrame}};
  ByteBudget imports{{1}};  // Counts them, since each may gather a record of any size.
  // The page's photographs, from their first byte until they are answered.
  ByteBudget photographs{{32 * kMebibyte, kMediumMessage}, {64 * kMebibyte}};
  // Messages in gRPC's buffers, from when their length is known until they are parsed.
  ByteBudget arriving{
      {64 * kMebibyte, kSmallMessage}, {48 * kMebibyte, kMediumMessage}, {128 * kMebibyte}};
  // Parsed messages, until they are answered.
  ByteBudget parsed{
      {96 * kMebibyte, kSmallMessage}, {48 * kMebibyte, kMediumMessage}, {128 * kMebibyte}};
  // Frames that learn, which keep their features while they wait for a commit.
  ByteBudget learning{{48 * kWorkingFrame}};
  // Frames on the workers.
  ByteBudget processing{{320 * kMebibyte, 48 * kMebibyte}, {256 * kMebibyte}};
  // Undistortion tables kept from frame to frame. Nobody waits for these: a stream that finds no
  // room makes its table anew for each frame.
  ByteBudget lens_tables{{64 * kWorkingFrame}};
  // Pictures that refreshing streams hold back or have offered. Nobody waits for these either.
  ByteBudget offered_views{{192 * kMebibyte}};
};

}  // namespace wayfix
