#include "server/place/votes/pyramid.h"

namespace wayfix {

Pyramid BuildPyramid(const WordGrid& grid, const PyramidShape& shape) {
  Pyramid pyramid(shape.bins());
  // The finest cell that holds the middle of a row or column of patches.
  const auto finest = [&](int index, int count) {
    return ((2 * index + 1) << shape.levels) / (2 * count);
  };
  for (int row = 0; row < grid.size.height; ++row) {
    const int y = finest(row, grid.size.height);
    for (int column = 0; column < grid.size.width; ++column) {
      const int word = grid.words[row * grid.size.width + column];
      if (word == WordGrid::kFlat) continue;
      const int x = finest(column, grid.size.width);
      ++pyramid[word];
      for (int bit = shape.levels - 1, cell = 0; bit >= 0; --bit) {
        cell = 4 * cell + 1 + 2 * ((y >> bit) & 1) + ((x >> bit) & 1);
        ++pyramid[cell * shape.words + word];
      }
    }
  }
  return pyramid;
}

}  // namespace wayfix
