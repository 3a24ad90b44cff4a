#pragma once

#include <cstdint>
#include <vector>

namespace wayfix {

// The families of vector instructions that kernels are compiled for.
enum class InstructionSet : std::uint8_t {
  kPortable,  // Whatever the compiler's baseline has: SSE2, NEON.
  kAvx2,
  kAvx512,   // With VNNI.
  kNeonDot,  // NEON with the 8-bit dot products of Armv8.2.
};

const char* InstructionSetName(InstructionSet set);

// What this processor runs, slowest first. Never empty.
std::vector<InstructionSet> SupportedInstructionSets();

// The fastest supported set, unless another is forced.
InstructionSet ActiveInstructionSet();

// While it lives, the 8-bit kernels and all Highway code in the process use
// `set`, which must be supported. For tests and benchmarks: create and destroy
// it while no kernel runs.
class ScopedInstructionSet {
 public:
  explicit ScopedInstructionSet(InstructionSet set);
  ~ScopedInstructionSet();
  ScopedInstructionSet(const ScopedInstructionSet&) = delete;
  ScopedInstructionSet& operator=(const ScopedInstructionSet&) = delete;

 private:
  InstructionSet previous_;
};

}  // namespace wayfix
