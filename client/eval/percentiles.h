#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace wayfix::client {

// By nearest rank. All zero if there are no values.
struct Percentiles {
  static Percentiles Of(std::vector<double> values) {
    if (values.empty()) return {};
    std::ranges::sort(values);
    const auto at = [&](std::size_t percent) {
      return values[((values.size() * percent + 99) / 100) - 1];
    };
    return {.p50 = at(50), .p90 = at(90), .p99 = at(99), .max = values.back()};
  }

  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

}  // namespace wayfix::client
