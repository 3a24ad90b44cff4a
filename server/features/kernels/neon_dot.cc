#ifdef __aarch64__

#include <arm_neon.h>

#include <hwy/base.h>

// What tiled_kernels.h includes comes first, to keep the baseline target.
#include <algorithm>
#include <array>
#include <cstring>

#include "server/features/kernels/kernel_table.h"

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")

#include "server/features/kernels/tiled_kernels.h"

namespace wayfix::kernels {
namespace {

struct NeonDot {
  using Lanes [[gnu::vector_size(16)]] = std::int32_t;
  static constexpr int kTileVectors = 4;
  static constexpr bool kUnsignedRows = false;

  static Lanes Dot(Lanes sum, Lanes row, Lanes columns) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(columns));
  }

  static std::int32_t Highest(Lanes lanes) { return vmaxvq_s32(lanes); }
};

}  // namespace

const KernelTable& NeonDotKernels() { return TiledKernels<NeonDot>::Table(); }

}  // namespace wayfix::kernels

HWY_POP_ATTRIBUTES

#endif
