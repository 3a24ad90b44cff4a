#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wayfix {

enum class SvmKernel : std::uint8_t { kLinear, kRadial };

// The class of each query by one-against-all SVMs, with LIBSVM's default parameters. Classes are
// numbered from 0.
std::vector<int> ClassifyBySvm(std::span<const std::vector<double>> examples,
                               std::span<const int> classes,
                               std::span<const std::vector<double>> queries, SvmKernel kernel);

}  // namespace wayfix
