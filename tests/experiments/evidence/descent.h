// Stochastic gradient descent on a Network, by Adam (Kingma and Ba, 2015). Inputs are standardized
// inside, and weights are kept to the signs that their cues allow.
#pragma once

#include <algorithm>
#include <random>
#include <span>

#include "tests/experiments/evidence/cue_table.h"

namespace wayfix::fitting {

template <typename Net>
class Descent {
 public:
  static constexpr int kInputs = Net::kBiasRow;
  static constexpr int kColumns = Net::Sums::rows;
  using Inputs = std::array<float, kInputs>;

  // `sample` shows the mean and spread of each input.
  Descent(std::span<const CueFacts> facts, std::span<const Inputs> sample, std::mt19937& random)
      : facts_(facts) {
    std::normal_distribution<float> normal;
    for (int i = 0; i < kInputs; ++i) {
      cv::Vec2d moments;
      for (const Inputs& each : sample) moments += cv::Vec2d(each[i], each[i] * each[i]);
      moments /= static_cast<double>(sample.size());
      mean_[i] = moments[0];
      spread_[i] = std::sqrt(moments[1] - moments[0] * moments[0] + 1e-6);
      standard_.weights(i, 0) = 0.2F * facts[i].sign;
      for (int j = 1; j < kColumns; ++j) {
        const float weight = 0.2F * normal(random);
        standard_.weights(i, j) = facts[i].sign == 0 ? weight : facts[i].sign * std::abs(weight);
      }
    }
    for (int j = 1; j < kColumns; ++j) {
      standard_.weights(Net::kBiasRow, j) = normal(random);
      standard_.weights(Net::kGainRow, j) = 0.3F;
    }
  }

  float spread(int input) const { return spread_[input]; }

  // Over the inputs as they come.
  Net network() const {
    Net net = standard_;
    for (int i = 0; i < kInputs; ++i) {
      for (int j = 0; j < kColumns; ++j) {
        net.weights(i, j) /= spread_[i];
        net.weights(Net::kBiasRow, j) -= mean_[i] * net.weights(i, j);
      }
    }
    return net;
  }

  // Notes that the loss rises by `slope` for each unit of the network's output at `inputs`.
  void Add(Inputs inputs, float slope) {
    for (int i = 0; i < kInputs; ++i) inputs[i] = (inputs[i] - mean_[i]) / spread_[i];
    const typename Net::Sums sums = standard_.SumsOf(inputs);
    typename Net::Sums by_sum(slope);
    for (int j = 1; j < kColumns; ++j) {
      gradient_(Net::kGainRow, j) += slope * Net::Saturate(sums[j]);
      by_sum[j] =
          slope * standard_.weights(Net::kGainRow, j) * std::pow(1 + sums[j] * sums[j], -1.5F);
    }
    for (int i = 0; i <= Net::kBiasRow; ++i) {
      for (int j = 0; j < kColumns; ++j)
        gradient_(i, j) += by_sum[j] * (i < kInputs ? inputs[i] : 1);
    }
  }

  // Steps against what was added, plus `decay` times the weights. `progress` runs from 0 to 1.
  void Step(double progress, float decay) {
    const double rate = kFirstRate * std::pow(1 - progress, 1.5);
    ++steps_;
    for (int i = 0; i <= Net::kGainRow; ++i) {
      const int sign = i < kInputs ? facts_[i].sign : static_cast<int>(i == Net::kGainRow);
      for (int j = 0; j < kColumns; ++j) {
        float& weight = standard_.weights(i, j);
        const float slope = gradient_(i, j) + (i == Net::kBiasRow ? 0 : decay * weight);
        mean_slope_(i, j) += kMeanGain * (slope - mean_slope_(i, j));
        mean_square_(i, j) += kSquareGain * (slope * slope - mean_square_(i, j));
        weight -= rate * mean_slope_(i, j) / (1 - std::pow(1 - kMeanGain, steps_)) /
                  (std::sqrt(mean_square_(i, j) / (1 - std::pow(1 - kSquareGain, steps_))) + 1e-6);
        if (weight * sign < 0) weight = 0;
      }
    }
    gradient_ = {};
  }

 private:
  static constexpr double kFirstRate = 0.05;
  static constexpr float kMeanGain = 0.1F;
  static constexpr float kSquareGain = 0.01F;

  std::span<const CueFacts> facts_;
  Inputs mean_{};
  Inputs spread_{};
  Net standard_;  // Over standardized inputs.
  decltype(Net::weights) gradient_;
  decltype(Net::weights) mean_slope_;
  decltype(Net::weights) mean_square_;
  int steps_ = 0;
};

}  // namespace wayfix::fitting
