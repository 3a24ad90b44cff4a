#include "server/place/views/view_code.h"

#include <algorithm>
#include <bit>

#include "server/features/kernels/instruction_set.h"

namespace wayfix {
namespace {

// The compiler vectorises this for whichever instruction set it is inlined under.
[[gnu::always_inline]] inline void Count(const FrameCode& frame, const std::uint64_t* code,
                                         int words, std::span<int> differences) {
  for (int& difference : differences) {
    std::uint64_t sum = 0;
    for (int i = 0; i < words; ++i) {
      sum += std::popcount((frame.signs[i] ^ code[i]) & frame.counts[i]);
    }
    difference = static_cast<int>(sum);
    code += words;
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f,avx512vl,avx512vpopcntdq")]] void CountAvx512(const FrameCode& frame,
                                                                     const std::uint64_t* code,
                                                                     int words,
                                                                     std::span<int> differences) {
  Count(frame, code, words, differences);
}

[[gnu::target("popcnt")]] void CountPopcnt(const FrameCode& frame, const std::uint64_t* code,
                                           int words, std::span<int> differences) {
  Count(frame, code, words, differences);
}
#endif

}  // namespace

FrameCode FrameCode::OfView(const ViewCode& code) {
  FrameCode frame{.signs = code};
  for (int word = 0; word < kCodeWords; ++word) {
    if (code[word] == 0) continue;
    frame.counts[word] = ~std::uint64_t{0};
    frame.counted += 64;
  }
  return frame;
}

float FrameCode::Similarity(const ViewCode& code) const {
  int difference = 0;
  CountDifferences(code, kCodeWords, {&difference, 1});
  return static_cast<float>(counted - 2 * difference) / std::max(1, counted);
}

void FrameCode::CountDifferences(std::span<const std::uint64_t> codes, int words,
                                 std::span<int> differences) const {
#ifdef __x86_64__
  const InstructionSet set = ActiveInstructionSet();
  if (set == InstructionSet::kAvx512 && __builtin_cpu_supports("avx512vpopcntdq")) {
    return CountAvx512(*this, codes.data(), words, differences);
  }
  if (set != InstructionSet::kPortable) return CountPopcnt(*this, codes.data(), words, differences);
#endif
  Count(*this, codes.data(), words, differences);
}

}  // namespace wayfix
