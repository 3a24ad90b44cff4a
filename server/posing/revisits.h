#pragma once

#include <functional>
#include <span>
#include <vector>

#include "server/posing/posing_input.h"

namespace wayfix {

// The most similar `eligible` view of each of up to `count` stretches of the survey, best first.
// The views around `view` are no such stretch, nor are those that are not `wanted`. `views` are in
// order of pass and of index, and `similarity` numbers them so.
std::vector<int> FindRevisits(std::span<const View* const> views, const ViewSimilarity& similarity,
                              int view, int count, const std::function<bool(int)>& eligible,
                              const std::function<bool(int)>& wanted);

}  // namespace wayfix
