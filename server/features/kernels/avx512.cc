#ifdef __x86_64__

#include <hwy/base.h>

// What tiled_kernels.h includes comes first, to keep the baseline target.
#include <algorithm>
#include <array>
#include <cstring>

#include "server/features/kernels/kernel_table.h"

// A test defines this to run the file on any processor. The compiler splits the vectors, and SIMDe
// stands in for the one instruction that is named here.
#ifdef WAYFIX_EMULATE_AVX512
#include <simde/x86/avx512/dpbusd.h>
#else
HWY_PUSH_ATTRIBUTES("avx512f,avx512bw,avx512vnni")
#endif

#include "server/features/kernels/tiled_kernels.h"

namespace wayfix::kernels {
namespace {

struct Avx512 {
  using Lanes [[gnu::vector_size(64)]] = std::int32_t;
  static constexpr int kTileVectors = 4;
  static constexpr bool kUnsignedRows = true;

  static Lanes Dot(Lanes sum, Lanes row, Lanes columns) {
#ifdef WAYFIX_EMULATE_AVX512
    return reinterpret_cast<Lanes>(simde_mm512_dpbusd_epi32(
        reinterpret_cast<simde__m512i>(sum), reinterpret_cast<simde__m512i>(row),
        reinterpret_cast<simde__m512i>(columns)));
#else
    // With the intrinsic, GCC 12 copies every sum between registers at each step.
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(row), "v"(columns));
    return sum;
#endif
  }

  static std::int32_t Highest(Lanes lanes) {
    const auto low = __builtin_shufflevector(lanes, lanes, 0, 1, 2, 3, 4, 5, 6, 7);
    const auto high = __builtin_shufflevector(lanes, lanes, 8, 9, 10, 11, 12, 13, 14, 15);
    auto top = low > high ? low : high;
    auto other = __builtin_shufflevector(top, top, 4, 5, 6, 7, 0, 1, 2, 3);
    top = top > other ? top : other;
    other = __builtin_shufflevector(top, top, 2, 3, 0, 1, 6, 7, 4, 5);
    top = top > other ? top : other;
    return std::max(top[0], top[1]);
  }
};

}  // namespace

const KernelTable& Avx512Kernels() { return TiledKernels<Avx512>::Table(); }

}  // namespace wayfix::kernels

#ifndef WAYFIX_EMULATE_AVX512
HWY_POP_ATTRIBUTES
#endif

#endif
