#include "server/posing/revisits.h"

#include <algorithm>
#include <utility>

namespace wayfix {

std::vector<int> FindRevisits(std::span<const View* const> views, const ViewSimilarity& similarity,
                              int view, int count, const std::function<bool(int)>& eligible,
                              const std::function<bool(int)>& wanted) {
  constexpr int kStretchViews = 2;  // To each side of its most similar view.
  constexpr float kUnseen = -1;
  const int size = static_cast<int>(views.size());
  std::vector<float> scores(size, kUnseen);
  for (int other = 0; other < size; ++other) {
    if (other == view || eligible(other)) scores[other] = similarity(view, other);
  }
  // Similarity falls away on each side of a visit, the view's own included, so visits are peaks.
  std::vector<std::pair<float, int>> peaks;
  for (int other = 0; other < size; ++other) {
    bool is_peak = other != view && scores[other] > kUnseen;
    const int last = std::min(size - 1, other + kStretchViews);
    for (int near = std::max(0, other - kStretchViews); is_peak && near <= last; ++near) {
      is_peak = views[near]->pass != views[other]->pass || scores[near] <= scores[other];
    }
    if (is_peak && wanted(other)) peaks.emplace_back(-scores[other], other);
  }
  const auto end = peaks.begin() + std::min<std::ptrdiff_t>(count, std::ssize(peaks));
  std::partial_sort(peaks.begin(), end, peaks.end());
  std::vector<int> revisits;
  for (auto peak = peaks.begin(); peak != end; ++peak) revisits.push_back(peak->second);
  return revisits;
}

}  // namespace wayfix
