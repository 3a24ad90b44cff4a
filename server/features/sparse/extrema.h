#pragma once

#include <cstdint>
#include <vector>

#include "server/features/sparse/scale_space.h"

namespace wayfix::sift {

// A peak or pit of the difference of Gaussians, placed between samples.
struct Extremum {
  int octave = 0;
  float x = 0;  // In the octave's pixels.
  float y = 0;
  float level = 0;
  float strength = 0;  // Its height, in log brightness.
};

// Lowe 2004, §3.1 and §4: the extrema over space and scale that are stronger
// than `min_strength` and do not lie along an edge, in a fixed order.
std::vector<Extremum> FindExtrema(const ScaleSpace& space, float min_strength,
                                  float max_edge_ratio);

// The first step of FindExtrema. Lists the columns of row `y` whose difference reaches
// +-`threshold` and is exceeded by none of its 26 neighbours. Some may lie past the row's end.
void FindPeakColumns(const Octave& octave, int level, int y, std::int16_t threshold,
                     std::vector<int>& columns);

}  // namespace wayfix::sift
