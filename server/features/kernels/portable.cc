#include <algorithm>
#include <cstdint>

#include "server/features/kernels/kernel_table.h"
#include "server/features/kernels/tiled_kernels.h"

namespace wayfix::kernels {
namespace {

struct Portable {
  using Lanes [[gnu::vector_size(16)]] = std::int32_t;
  using Halves [[gnu::vector_size(16)]] = std::int16_t;
  static constexpr int kTileVectors = 2;
  static constexpr bool kUnsignedRows = false;

  // Shifts widen the even and odd bytes. Two products fit in 16 bits.
  static Lanes Dot(Lanes sum, Lanes row, Lanes columns) {
    const auto a = reinterpret_cast<Halves>(row);
    const auto b = reinterpret_cast<Halves>(columns);
    const auto pairs = reinterpret_cast<Lanes>((a << 8 >> 8) * (b << 8 >> 8) + (a >> 8) * (b >> 8));
    return sum + (pairs << 16 >> 16) + (pairs >> 16);
  }

  static std::int32_t Highest(Lanes lanes) {
    return std::max({lanes[0], lanes[1], lanes[2], lanes[3]});
  }
};

}  // namespace

const KernelTable& PortableKernels() { return TiledKernels<Portable>::Table(); }

}  // namespace wayfix::kernels
