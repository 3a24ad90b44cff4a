#include "server/place/votes/selection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

namespace wayfix {
namespace {

// The entropy of the class within a group of views, times the group's size.
double Impurity(std::size_t positives, std::size_t views) {
  static const auto kNLogN = [] {
    std::array<double, kMaxPairViews + 1> table = {};
    for (int n = 1; n <= kMaxPairViews; ++n) table[n] = n * std::log2(n);
    return table;
  }();
  return kNLogN[views] - kNLogN[positives] - kNLogN[views - positives];
}

// Some of the views, ready to be split by one feature after another.
class Group {
 public:
  Group(const Firing& members, const Firing& target)
      : members_(members),
        positives_(members & target),
        member_count_(members_.count()),
        positive_count_(positives_.count()) {}

  double ImpurityRemovedBy(const Firing& feature) const {
    if (positive_count_ == 0 || positive_count_ == member_count_) return 0;
    const std::size_t fired = (members_ & feature).count();
    const std::size_t hits = (positives_ & feature).count();
    return Impurity(positive_count_, member_count_) - Impurity(hits, fired) -
           Impurity(positive_count_ - hits, member_count_ - fired);
  }

 private:
  Firing members_;
  Firing positives_;
  std::size_t member_count_;
  std::size_t positive_count_;
};

Firing FirstViews(int views) { return ~Firing() >> (kMaxPairViews - views); }

// A candidate's least gain over the first `compared` chosen features.
struct Bound {
  double gain = std::numeric_limits<double>::infinity();
  std::size_t compared = 0;
};

}  // namespace

double MutualInformation(const Firing& feature, const Firing& target, int views) {
  return Group(FirstViews(views), target).ImpurityRemovedBy(feature) / views;
}

std::vector<SelectedFeature> SelectFeatures(std::span<const Firing> candidates,
                                            const Firing& target, int views, int limit,
                                            double least_gain) {
  // Gains within this tolerance are equal, so that rounding decides nothing.
  constexpr double kTie = 1e-9;
  const Firing all = FirstViews(views);
  const Group everything(all, target);
  std::vector<SelectedFeature> chosen;
  std::vector<std::array<Group, 2>> splits;  // By each chosen feature.
  std::vector<Bound> bounds(candidates.size());
  while (std::ssize(chosen) < limit) {
    SelectedFeature best = {.index = -1, .gain = std::max(0.0, least_gain - 2 * kTie)};
    for (int index = 0; index < std::ssize(candidates); ++index) {
      // A candidate's least gain can only fall, so one that is already behind need not be updated.
      Bound& bound = bounds[index];
      while (bound.gain > best.gain + kTie && bound.compared < splits.size()) {
        const auto& [fired, silent] = splits[bound.compared++];
        bound.gain = std::min(bound.gain, (fired.ImpurityRemovedBy(candidates[index]) +
                                           silent.ImpurityRemovedBy(candidates[index])) /
                                              views);
      }
      const double gain =
          chosen.empty() ? everything.ImpurityRemovedBy(candidates[index]) / views : bound.gain;
      if (gain > best.gain + kTie) best = {index, gain};
    }
    if (best.index < 0) break;
    chosen.push_back(best);
    const Firing& feature = candidates[best.index];
    splits.push_back({Group(feature, target), Group(all & ~feature, target)});
  }
  return chosen;
}

}  // namespace wayfix
