#pragma once

#include <span>

#include "tests/experiments/evidence/runs.h"

namespace wayfix::fitting {

// Fits the evidence model to recorded runs, from a seeded random start. Each kind of trial on each
// site counts alike, however many frames it has.
EvidenceModel Fit(std::span<const Run* const> runs, unsigned seed);

}  // namespace wayfix::fitting
