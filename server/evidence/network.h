#pragma once

#include <cmath>
#include <span>

#include <opencv2/core/matx.hpp>

namespace wayfix {

// A linear function of some cues, plus a few saturating units that let one cue change the worth of
// another:
//   f(x) = a₀(x) + Σ gainⱼ · s(aⱼ(x)),   aⱼ(x) = biasⱼ + Σ weightᵢⱼ · xᵢ,   s(a) = a / √(1 + a²)
template <int kInputs, int kUnits>
struct Network {
  using Inputs = std::span<const float, kInputs>;
  using Sums = cv::Vec<float, 1 + kUnits>;
  // A row for each input, and then these. Column 0 is the linear part.
  static constexpr int kBiasRow = kInputs;
  static constexpr int kGainRow = kInputs + 1;

  Sums SumsOf(Inputs inputs) const {
    Sums sums(&weights(kBiasRow, 0));
    for (int i = 0; i < kInputs; ++i) {
      for (int j = 0; j <= kUnits; ++j) sums[j] += inputs[i] * weights(i, j);
    }
    return sums;
  }

  static float Saturate(float sum) { return sum / std::sqrt(1 + sum * sum); }

  double operator()(Inputs inputs) const {
    const Sums sums = SumsOf(inputs);
    float output = sums[0];
    for (int j = 1; j <= kUnits; ++j) output += weights(kGainRow, j) * Saturate(sums[j]);
    return output;
  }

  cv::Matx<float, kInputs + 2, 1 + kUnits> weights;
};

}  // namespace wayfix
