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
       0.204F,  5.350F, -4.298F,  3.604F,-21.407F,-37.275F,  0.375F, -2.990F,  // compared
       0.016F,  1.634F,  0.780F,  2.147F,  0.191F,  0.022F,  0.186F,  0.010F,  // margin
       2.064F,  1.173F,  1.513F,  1.286F,  0.950F,  2.727F,  1.002F,  1.436F,  // lead
       0.779F,  2.971F, 11.679F,  0.037F, 10.641F,  0.021F,  2.385F,  0.050F,  // similarity
       0.612F,  3.803F,  0.858F,  3.247F,  1.301F,  1.928F,  0.257F,  0.004F,  // flanking
      -0.053F, -0.034F, -1.340F, -0.118F, -0.048F, -0.028F, -2.143F, -0.127F,  // lost_votes
       0.249F, -1.257F,  0.629F,  1.386F, -2.921F,  0.415F,  1.012F,  0.523F,  // rivals
       0.046F,  0.189F,  0.162F,  0.160F,  0.332F,  0.358F,  0.817F,  0.070F,  // under_lookalike
       0.021F,  0.241F,  0.990F,  0.534F,  0.935F,  0.669F,  0.004F,  0.083F,  // over_neighbour
      -0.032F, -0.231F, -0.143F, -0.623F,  0.000F, -0.223F, -0.008F, -0.000F,  // chance
      -0.792F, -0.214F, -0.653F, -0.003F, -1.611F, -0.364F, -0.001F, -6.462F,  // aliasing
       0.093F,  0.061F,  0.101F,  0.238F,  0.157F,  0.100F,  0.084F,  0.051F,  // score
      -0.028F,  1.517F,  1.937F,  0.340F, -4.090F, -1.765F, -1.520F,  3.624F,  // overlap
       0.678F,  0.552F,  2.667F,  1.415F,  0.582F,  1.162F,  1.952F,  0.218F,  // coverage
       2.842F,  0.723F,  3.365F,  0.327F,  4.992F,  3.601F,  3.350F,  0.052F,  // evenness
       0.372F,  0.404F,  0.244F,  0.172F,  1.504F,  0.525F,  1.474F,  0.039F,  // peak_share
       1.905F,  0.045F,  0.030F,  0.503F,  0.426F,  1.078F,  0.034F,  5.261F,  // coherence
      -0.769F,  3.264F, -1.097F,  0.999F, -0.362F,  0.575F,  5.719F,-10.079F,  // likeness
      -3.209F, -0.002F,-20.832F, -0.498F,-11.197F, -0.000F, -0.012F, -0.000F,  // magnified
      -0.784F,  0.751F,  1.564F,  1.676F,  0.338F, -0.368F,  0.222F, -0.032F,  // has_history
       1.681F,  0.961F,  4.796F,  0.681F,  2.077F,  0.039F,  0.372F,  3.121F,  // advance
      -2.119F, -5.203F, -3.039F,  2.759F, -0.393F, -3.104F, -3.699F, -5.797F,  // stale
       1.109F,  1.081F,  2.051F,  3.538F, -1.701F,  2.151F, -3.807F,  0.801F,  // lead_trail
      -0.668F,  0.236F,  0.496F,  2.047F, -1.213F, -0.777F, -2.260F, -1.011F,  // score_trail
      -0.115F, -0.833F, -0.347F, -0.351F, -2.321F, -0.594F, -0.478F, -0.000F,  // pose_missing
       2.432F,  7.080F,  4.758F,  1.789F, 11.941F, 13.996F, 15.716F,  7.388F,  // pose_verified
       1.135F,  1.422F,  0.893F,  0.494F,  2.826F,  3.010F,  3.390F,  1.335F,  // pose_log_odds
       0.704F,  2.047F,  1.259F,  0.495F,  3.569F,  4.059F,  4.297F,  2.007F,  // pose_log_odds_alone
      -4.232F, -4.967F, -4.180F,-14.696F, 36.403F, 31.866F, -9.831F,  2.981F,  // bias
       0.000F,  0.158F,  0.502F,  0.309F,  0.572F,  0.602F,  0.957F,  0.295F,  // gain
    }},
    .pose = {{
       0.272F,  0.782F,  0.486F,  0.019F,  // log_inliers
       4.173F,  1.651F,  1.208F,  1.153F,  // inlier_share
      -4.159F, -5.739F, -5.387F, -0.200F,  // unexplained
       0.207F,  0.603F,  1.515F,  0.233F,  // shade_agreement
       4.204F,  2.719F,  2.823F,  0.540F,  // follows_last
      -3.911F, -3.943F, -2.493F, -0.241F,  // bias
       0.000F,  1.279F,  1.488F,  0.115F,  // gain
    }},
  };
  // NOLINTEND(modernize-use-std-numbers)
  // clang-format on
  return kModel;
}

}  // namespace wayfix
