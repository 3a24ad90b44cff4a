#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace wayfix {

// Vectors of 8-bit numbers, rearranged once so that the kernels in
// dot_products.h can score many rows against them. They are the "columns" of
// those kernels. The layout is the same for every instruction set. Threads may share a const one.
class PackedVectors {
 public:
  static constexpr int kBlockColumns = 16;
  static constexpr int kGroupDimensions = 4;
  static constexpr int kMaxDimensions = 16384;

  // Four consecutive dimensions of 16 consecutive vectors: one cache line.
  struct alignas(64) Group {
    std::array<std::int8_t, std::size_t{kBlockColumns} * kGroupDimensions> values;
  };

  PackedVectors() = default;

  // `values` holds the vectors one after another, each number in [-127, 127].
  // `dimensions` is a multiple of 4, up to kMaxDimensions. `biases`, if given,
  // has one number for each vector, which is added to all its scores.
  PackedVectors(std::span<const std::int8_t> values, int dimensions,
                std::span<const std::int32_t> biases = {});

  // Biases each vector by minus half its squared length, so that the highest
  // score is the nearest in Euclidean distance: |row - column|^2 is
  // |row|^2 - 2 score, to within 1.
  static PackedVectors ForEuclideanDistance(std::span<const std::int8_t> values, int dimensions);

  void Replace(int column, std::span<const std::int8_t> vector, std::int32_t bias = 0);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int dimensions() const { return dimensions_; }

  // For the kernels. Each is padded to whole blocks, with columns that never
  // win. Groups are ordered by block, then by dimension.
  std::span<const Group> groups() const { return groups_; }
  std::span<const std::int32_t> biases() const { return biases_; }
  // The biases for rows that were made unsigned by adding 128.
  std::span<const std::int32_t> unsigned_row_biases() const { return unsigned_row_biases_; }
  // No vector exceeds these.
  int most_squared_length() const { return most_squared_length_; }
  int most_magnitude() const { return most_magnitude_; }

 private:
  int size_ = 0;
  int dimensions_ = kGroupDimensions;
  int most_squared_length_ = 0;
  int most_magnitude_ = 0;
  std::vector<Group> groups_;
  std::vector<std::int32_t> biases_;
  std::vector<std::int32_t> unsigned_row_biases_;
};

}  // namespace wayfix
