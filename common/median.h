#pragma once

#include <algorithm>
#include <vector>

namespace wayfix {

// The upper median of `values`, which is not empty.
template <typename T>
T Median(std::vector<T> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace wayfix
