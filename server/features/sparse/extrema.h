#pragma once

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

}  // namespace wayfix::sift
