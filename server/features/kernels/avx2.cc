#ifdef __x86_64__

#include <immintrin.h>

#include <hwy/base.h>

// What tiled_kernels.h includes comes first, to keep the baseline target.
#include <algorithm>
#include <array>
#include <cstring>

#include "server/features/kernels/kernel_table.h"

HWY_PUSH_ATTRIBUTES("avx2")

#include "server/features/kernels/tiled_kernels.h"

namespace wayfix::kernels {
namespace {

struct Avx2 {
  using Lanes [[gnu::vector_size(32)]] = std::int32_t;
  static constexpr int kTileVectors = 2;
  static constexpr bool kUnsignedRows = false;

  static Lanes DotPositive(Lanes sum, Lanes row, Lanes columns) {
    const __m256i pairs =
        _mm256_maddubs_epi16(reinterpret_cast<__m256i>(row), reinterpret_cast<__m256i>(columns));
    return sum + reinterpret_cast<Lanes>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }

  // The multiplication wants one unsigned side and saturates at 16 bits. Moving the column's sign
  // to the row keeps each pair of products within that.
  static Lanes Dot(Lanes sum, Lanes row, Lanes columns) {
    const auto column_bytes = reinterpret_cast<__m256i>(columns);
    return DotPositive(
        sum, reinterpret_cast<Lanes>(_mm256_abs_epi8(column_bytes)),
        reinterpret_cast<Lanes>(_mm256_sign_epi8(reinterpret_cast<__m256i>(row), column_bytes)));
  }

  // Sums each half of a lane by itself, modulo 2^16.
  static Lanes DotShort(Lanes sum, Lanes row, Lanes columns) {
    const __m256i pairs =
        _mm256_maddubs_epi16(reinterpret_cast<__m256i>(row), reinterpret_cast<__m256i>(columns));
    // With the intrinsic, GCC 12 copies every sum between registers at each step.
    asm("vpaddw %1, %0, %0" : "+x"(sum) : "x"(pairs));
    return sum;
  }

  static Lanes EndShort(Lanes halves, Lanes correction) {
    const __m256i sum = _mm256_madd_epi16(reinterpret_cast<__m256i>(halves), _mm256_set1_epi16(1));
    return (reinterpret_cast<Lanes>(sum) + correction) << 16 >> 16;
  }

  static std::int32_t Highest(Lanes top) {
    Lanes other = __builtin_shufflevector(top, top, 4, 5, 6, 7, 0, 1, 2, 3);
    top = top > other ? top : other;
    other = __builtin_shufflevector(top, top, 2, 3, 0, 1, 6, 7, 4, 5);
    top = top > other ? top : other;
    return std::max(top[0], top[1]);
  }
};

}  // namespace

const KernelTable& Avx2Kernels() { return TiledKernels<Avx2>::Table(); }

}  // namespace wayfix::kernels

HWY_POP_ATTRIBUTES

#endif
