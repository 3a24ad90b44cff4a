#include "server/features/kernels/packed_vectors.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <hwy/base.h>

#include "server/features/kernels/dot_products.h"

namespace wayfix {

PackedVectors::PackedVectors(std::span<const std::int8_t> values, int dimensions,
                             std::span<const std::int32_t> biases)
    : dimensions_(dimensions) {
  HWY_ASSERT(dimensions > 0 && dimensions <= kMaxDimensions && dimensions % kGroupDimensions == 0);
  const std::size_t count = values.size() / dimensions;
  HWY_ASSERT(count * dimensions == values.size());
  HWY_ASSERT(biases.empty() || biases.size() == count);
  size_ = static_cast<int>(count);

  const std::size_t blocks = (count + kBlockColumns - 1) / kBlockColumns;
  const std::size_t depth = dimensions / kGroupDimensions;
  groups_.resize(blocks * depth);
  biases_.assign(blocks * kBlockColumns, kNoScore);
  unsigned_row_biases_ = biases_;
  for (int column = 0; column < size_; ++column) {
    Replace(column, values.subspan(static_cast<std::size_t>(column) * dimensions, dimensions),
            biases.empty() ? 0 : biases[column]);
  }
}

void PackedVectors::Replace(int column, std::span<const std::int8_t> vector, std::int32_t bias) {
  HWY_ASSERT(column >= 0 && column < size_ && std::ssize(vector) == dimensions_);
  const std::size_t depth = dimensions_ / kGroupDimensions;
  Group* block = &groups_[column / kBlockColumns * depth];
  const std::size_t lane = column % kBlockColumns * kGroupDimensions;
  for (std::size_t group = 0; group < depth; ++group) {
    std::memcpy(&block[group].values[lane], &vector[group * kGroupDimensions], kGroupDimensions);
  }
  int sum = 0;
  int squares = 0;
  std::int16_t magnitude = 0;
  for (const std::int16_t value : vector) {  // NOLINT(bugprone-signed-char-misuse): numbers.
    sum += value;
    squares += value * value;
    magnitude = std::max({magnitude, value, static_cast<std::int16_t>(-value)});
  }
  biases_[column] = bias;
  unsigned_row_biases_[column] = bias - 128 * sum;
  most_squared_length_ = std::max(most_squared_length_, squares);
  most_magnitude_ = std::max<int>(most_magnitude_, magnitude);
}

PackedVectors PackedVectors::ForEuclideanDistance(std::span<const std::int8_t> values,
                                                  int dimensions) {
  std::vector<std::int32_t> biases(values.size() / dimensions);
  for (std::size_t column = 0; column < biases.size(); ++column) {
    const auto vector = values.subspan(column * dimensions, dimensions);
    biases[column] = -std::inner_product(vector.begin(), vector.end(), vector.begin(), 0) / 2;
  }
  return {values, dimensions, biases};
}

}  // namespace wayfix
