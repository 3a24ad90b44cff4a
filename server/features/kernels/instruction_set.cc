#include "server/features/kernels/instruction_set.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <atomic>

#include <hwy/base.h>
#include <hwy/targets.h>

namespace wayfix {
namespace {

std::atomic<InstructionSet>& Active() {
  static std::atomic<InstructionSet> active = SupportedInstructionSets().back();
  return active;
}

std::int64_t HighwayTargetsAbove(InstructionSet set) {
  // Highway gives its better targets the lower bits.
  constexpr std::int64_t kAvx512 = HWY_AVX2 - 1;
  switch (set) {
    case InstructionSet::kPortable:
      return kAvx512 | HWY_AVX2;
    case InstructionSet::kAvx2:
      return kAvx512;
    case InstructionSet::kAvx512:
    case InstructionSet::kNeonDot:
      break;
  }
  return 0;
}

void Activate(InstructionSet set) {
  Active() = set;
  hwy::DisableTargets(HighwayTargetsAbove(set));
}

}  // namespace

const char* InstructionSetName(InstructionSet set) {
  switch (set) {
    case InstructionSet::kAvx512:
      return "avx512";
    case InstructionSet::kAvx2:
      return "avx2";
    case InstructionSet::kNeonDot:
      return "neon_dot";
    case InstructionSet::kPortable:
      break;
  }
  return "portable";
}

std::vector<InstructionSet> SupportedInstructionSets() {
  std::vector<InstructionSet> sets = {InstructionSet::kPortable};
#ifdef WAYFIX_EMULATE_AVX512
  sets.push_back(InstructionSet::kAvx512);
#elif defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::kAvx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni")) {
    sets.push_back(InstructionSet::kAvx512);
  }
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) sets.push_back(InstructionSet::kNeonDot);
#endif
  return sets;
}

InstructionSet ActiveInstructionSet() { return Active(); }

ScopedInstructionSet::ScopedInstructionSet(InstructionSet set) : previous_(Active()) {
  HWY_ASSERT(std::ranges::count(SupportedInstructionSets(), set) == 1);
  Activate(set);
}

ScopedInstructionSet::~ScopedInstructionSet() { Activate(previous_); }

}  // namespace wayfix
