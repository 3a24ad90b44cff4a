// How good a landmark a salient region would make.
#pragma once

#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {

struct Appraisal {
  Region region;  // With its box cut back to the features that count.
  // The number of its strong features that lie on one upright surface and are like no other in the
  // frame or the scope, times the share of its box that they fill. Less if the image's edge cuts
  // it.
  double merit = 0;
};

// The merit is 0 for a region that has not held still, or is sure to fall short of `wanted`.
Appraisal Appraise(Region region, double wanted, const Upkeep& upkeep);

}  // namespace wayfix
