// How the filter's errors over some frames depend on the evidence that it was given.
#pragma once

#include <span>
#include <vector>

#include "tests/experiments/evidence/runs.h"

namespace wayfix::fitting {

// The loss of one answer is -log P(right) - kWrongCost · log(1 - P(a wrong station)), so a false
// fix costs more than a missed one.
inline constexpr double kWrongCost = 0.4;
// The share of labels that are taken to be wrong. It bounds the loss.
inline constexpr double kLabelNoise = 0.005;

// Runs the filter over `frames` of `run` with one Evidence for each. Returns the derivative of the
// summed loss by each log ratio, laid out as `evidence` is. A frame's evidence also answers for
// what it does to the later frames.
std::vector<Evidence> LossSlopes(const Run& run, std::span<const RecordedFrame> frames,
                                 std::span<const Evidence> evidence);

}  // namespace wayfix::fitting
