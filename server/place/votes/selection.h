#pragma once

#include <bitset>
#include <span>
#include <vector>

namespace wayfix {

// The most views that one pair of places is trained on.
inline constexpr int kMaxPairViews = 256;

// For each training view, whether a feature fires on it. Unused bits are zero.
using Firing = std::bitset<kMaxPairViews>;

// I(feature; target) over the first `views` bits, in bits (Eq. 3).
double MutualInformation(const Firing& feature, const Firing& target, int views);

struct SelectedFeature {
  int index = 0;    // Among the candidates.
  double gain = 0;  // The score of Eq. 4 with which it was chosen, in bits.
};

// Max-min selection (Fazl-Ersi 2012, §3.1): first the candidate that says most
// about `target`, then each time the one that adds most to every one of those
// chosen (Eq. 4). Stops at `limit` features or a gain below `least_gain`.
std::vector<SelectedFeature> SelectFeatures(std::span<const Firing> candidates,
                                            const Firing& target, int views, int limit,
                                            double least_gain);

}  // namespace wayfix
