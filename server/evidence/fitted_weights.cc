// Written by `./dev fit`. docs/accuracy.md credits the data, which is of these sites:
//   corridor
//   egocart
//   euroc_v1
//   gardens_point
//   hololens_office
//   ie_tower
//   rendered
//   rtabmap_hall
//   stromovka
//   tum_fr1
#include "server/evidence/evidence.h"

namespace wayfix {

// The columns are the linear part and then each unit, as network.h has them.
const EvidenceModel& FittedEvidence() {
  // clang-format off
  // NOLINTBEGIN(modernize-use-std-numbers): any likeness to a constant is chance.
  static const EvidenceModel kModel = {
    .station = {{
      -4.667F, 11.525F,  3.362F,  3.383F,-14.899F, -0.341F,-23.418F,  8.871F,  // compared
       0.008F,  0.003F,  0.026F,  0.923F,  0.946F,  0.011F,  0.230F,  1.267F,  // margin
       2.370F,  0.397F,  0.473F,  1.182F,  0.406F,  1.182F,  0.387F,  2.120F,  // lead
       0.044F,  0.009F,  5.038F,  9.149F, 27.090F,  0.062F,  2.612F,  0.426F,  // similarity
       0.195F,  0.003F,  0.010F,  3.022F,  0.907F,  0.900F,  0.636F,  2.247F,  // flanking
      -0.000F, -0.456F, -2.220F, -0.831F, -0.443F, -0.336F, -0.861F, -1.083F,  // lost_votes
       0.451F, -1.762F,  0.678F, -2.875F, -1.510F,  0.807F,  0.447F, -0.962F,  // rivals
       0.009F,  0.008F,  0.737F,  0.505F,  0.931F,  0.020F,  0.045F,  0.181F,  // under_lookalike
       0.007F,  0.376F,  0.254F,  1.144F,  0.724F,  0.000F,  0.004F,  1.408F,  // over_neighbour
       0.000F,  0.000F, -0.004F, -0.195F, -0.030F, -0.754F, -2.267F, -0.084F,  // chance
      -0.106F,-12.000F, -0.000F, -6.647F, -1.817F, -0.273F,-10.542F, -0.694F,  // aliasing
       0.648F,  0.088F,  0.959F,  0.327F,  2.032F,  0.318F,  0.060F,  0.721F,  // score
      -1.916F, -1.684F, -6.863F, -3.086F,  7.406F,  0.587F,  0.217F, -4.919F,  // overlap
       1.276F,  0.026F,  2.147F,  1.443F, 17.252F,  2.128F,  0.000F,  6.766F,  // coverage
       1.320F,  0.033F,  3.577F,  5.331F, 11.172F,  0.501F,  0.004F,  0.002F,  // evenness
       1.889F,  0.980F,  3.320F,  1.241F,  4.768F,  0.001F,  0.078F,  6.667F,  // peak_share
       4.489F,  2.760F,  1.715F,  0.003F,  0.000F,  0.083F,  0.000F,  0.000F,  // coherence
       2.551F,  7.231F, 11.921F, 14.454F, 14.751F, -0.084F,-28.718F,  5.643F,  // likeness
      -0.186F, -1.185F,-20.430F,-34.266F,-29.955F, -0.480F,  0.000F,-26.747F,  // magnified
      -0.297F,  1.404F,  1.765F,  0.744F, -0.599F, -1.950F,  0.990F,  2.934F,  // has_history
       0.703F,  6.707F,  1.088F,  1.873F,  0.321F,  1.636F,  0.878F,  0.814F,  // advance
      -0.698F,-15.799F,-15.194F, -2.973F, -4.190F, -9.335F,  1.117F,-12.277F,  // stale
       1.977F, -1.197F, -8.172F,  0.696F, -2.158F, -4.883F,  0.901F,  3.183F,  // lead_trail
      -0.239F, -1.620F, -1.815F, -0.371F,  3.168F, -2.895F, -2.052F,  3.262F,  // score_trail
      -0.014F, -0.212F, -0.450F, -4.733F, -0.939F, -0.034F, -0.000F, -1.956F,  // pose_missing
       3.741F,  3.037F,  6.755F,  9.369F,  6.625F, 21.976F, 16.773F,  7.385F,  // pose_verified
       0.250F,  0.459F,  1.374F,  2.069F,  0.925F,  4.512F,  3.545F,  1.337F,  // pose_log_odds
       0.002F,  0.316F,  1.606F,  2.082F,  1.117F,  5.507F,  4.779F,  1.589F,  // pose_log_odds_alone
      -2.548F, -2.492F,-10.778F,  3.166F, -7.199F, -5.955F, 38.331F,-11.049F,  // bias
       0.000F,  1.086F,  0.536F,  0.421F,  0.827F,  1.523F,  1.661F,  0.883F,  // gain
    }},
    .pose = {{
       0.354F,  0.635F,  0.000F,  0.546F,  // log_inliers
       3.182F,  1.197F,  4.955F,  1.393F,  // inlier_share
      -1.742F, -6.137F, -2.620F, -5.917F,  // unexplained
       0.027F,  1.255F,  0.377F,  1.466F,  // shade_agreement
       5.095F,  0.684F,  2.087F,  0.982F,  // follows_last
      -4.191F, -3.174F, -2.204F, -2.988F,  // bias
       0.000F,  1.272F,  1.194F,  1.266F,  // gain
    }},
  };
  // NOLINTEND(modernize-use-std-numbers)
  // clang-format on
  return kModel;
}

}  // namespace wayfix
