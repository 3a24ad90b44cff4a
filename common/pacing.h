#pragma once

namespace wayfix {

// Live work is wanted now or never. Batch work is all wanted, and can wait.
enum class Pacing { kLive, kBatch };

}  // namespace wayfix
