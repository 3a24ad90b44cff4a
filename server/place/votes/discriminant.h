#pragma once

#include <span>

#include "server/place/votes/profile.h"

namespace wayfix {

// The default classifier for one pair of places: a weighted sum of a profile. The weights are the
// paper's difference of class means (Eq. 6), corrected for how each place varies within itself, as
// ridge regression finds them. The boundary is midway between the means (Eq. 7).
struct Discriminant {
  // One or more profiles on each side. A larger `ridge` trusts that variation less.
  static Discriminant Train(std::span<const Profile> positives, std::span<const Profile> negatives,
                            double ridge);

  // 1 at the positive views' mean and -1 at the negative's; 0 if the two are the same.
  float Margin(const Profile& profile) const { return scale * Similarity(weights, profile) + bias; }

  Profile weights;
  float scale = 0;
  float bias = 0;
};

}  // namespace wayfix
