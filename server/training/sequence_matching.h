// Which stretches of a pass follow a known route, from evidence that is weak view by view.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace wayfix {

// For one view, the known steps that it was compared with. A value above 0 is evidence that the
// view is there, and one below 0 that it is on new ground. The unit is that of an alignment's
// score.
using StepEvidence = std::map<int, float>;

// The Viterbi path through the known steps and "new ground": a step, or none, for each view.
// `unmatched` is the evidence, below 0, for a step that was not compared, and the least for any.
// `may_move` says whether the given view can be at step `to` after the one before was at `from`.
std::vector<std::optional<int>> MatchSequence(
    std::span<const StepEvidence> evidence, float unmatched,
    const std::function<bool(int view, int from, int to)>& may_move);

}  // namespace wayfix
