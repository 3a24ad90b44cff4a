#pragma once

#include <cstdint>
#include <vector>

#include "server/place/votes/vocabulary.h"

namespace wayfix {

// Where each count of a spatial pyramid lies (Fazl-Ersi 2012, §2.2.2): cell by
// cell, then word by word. Cell 0 is the whole image, and the quarters of cell
// c are 4c + 1 to 4c + 4, so a bin's possible children are one range.
struct PyramidShape {
  int cells() const { return ((4 << (2 * levels)) - 1) / 3; }
  int bins() const { return cells() * words; }
  // The first of the 4 x `words` bins below `bin`; past bins() at the bottom.
  int FirstBinBelow(int bin) const { return (4 * (bin / words) + 1) * words; }

  int words = 0;
  int levels = 0;  // L: level l has 2^l cells a side, from 0 to L.
};

// How often each word occurs in each cell.
using Pyramid = std::vector<std::uint16_t>;

Pyramid BuildPyramid(const WordGrid& grid, const PyramidShape& shape);

}  // namespace wayfix
