// What the fit knows of each cue beforehand.
#pragma once

#include <array>

#include "server/evidence/evidence.h"

namespace wayfix::fitting {

struct CueFacts {
  const char* name = "";
  int sign = 0;  // The model may only rise with it (1) or only fall (-1), whatever the other cues.
  // It says more about the site than about the frame. There are few sites to learn from, so the fit
  // shifts it at random, and cannot tell them apart by it too finely.
  bool of_site = false;
};

// In the order of PlaceCue and Term.
inline constexpr std::array<CueFacts, kTermCount> kTermFacts = {{
    {"compared"},
    {"margin", 1},
    {"lead", 1},
    {"similarity", 1},
    {"flanking", 1},
    {"lost_votes", -1},
    {"rivals"},
    {"under_lookalike", 1},
    {"over_neighbour", 1, true},
    {"chance", -1, true},
    {"aliasing", -1, true},
    {"score", 1, true},
    {"overlap"},
    {"coverage", 1},
    {"evenness", 1},
    {"peak_share", 1},
    {"coherence", 1},
    {"likeness", 0, true},
    {"eye_level", 1},
    {"eye_level_lack", -1},
    {"concentration", -1},
    {"magnified", -1},
    {"has_history"},
    {"advance", 1},
    {"stale"},
    {"lead_trail"},
    {"score_trail"},
    {"pose_missing", -1},
    {"pose_verified", 1},
    {"pose_log_odds", 1},
    {"pose_log_odds_alone", 1},
}};

inline constexpr std::array<CueFacts, kPoseCueCount> kPoseCueFacts = {{
    {"log_inliers", 1},
    {"inlier_share", 1},
    {"unexplained", -1},
    {"shade_agreement", 1},
    {"follows_last", 1},
}};

}  // namespace wayfix::fitting
