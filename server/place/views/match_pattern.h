// How an alignment's matches lie in the picture. A view of the same spot matches all over it. One
// of a similar spot matches the floor and the walls, and not what stands in front of them.
#pragma once

#include "server/place/views/alignment.h"

namespace wayfix {

// Patches count by their rarity. A match agrees if it moved about as the alignment's peak did.
struct MatchPattern {
  float overlap = 0;   // The share of the frame that the peak's displacement puts inside the view.
  float coverage = 0;  // The share of the frame that lies in cells with agreeing matches.
  float evenness = 0;  // 1 if they are spread as the overlap's patches are, and less in clumps.
  float peak_share = 0;  // Of all matches.
  // The log of the matches that moved as their neighbours did, over the peak's. Parallax raises it.
  float coherence = 0;
  float likeness = 0;  // The mean cosine of agreeing descriptors. It falls as the light changes.
  // The share of the overlap's patches that agree in the middle half of the picture's height.
  // Floors and ceilings lie outside it, and are alike all over a building.
  float eye_level = 0;
  float eye_level_lack = 0;  // By how much the whole picture's share exceeds it, as a log ratio.
  // The most by which a window of a quarter of the picture has more than its share of the matches
  // that moved as their neighbours did. A poster has them all.
  float concentration = 0;
};

MatchPattern DescribeMatches(const Alignment& alignment, const Probes& probes);

}  // namespace wayfix
