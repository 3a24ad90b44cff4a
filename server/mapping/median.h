#pragma once

#include <algorithm>
#include <vector>

namespace wayfix {

// The upper of two middle values; 0 if there are none.
inline double MedianOf(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace wayfix
