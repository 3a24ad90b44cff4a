#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/features/kernels/packed_vectors.h"

// 8-bit dot products of many rows with many columns. `rows` always holds
// vectors of `columns.dimensions()` numbers in [-127, 127], one after another.
// A score is the dot product plus the column's bias. Results are exact, and the
// same on every instruction set; ties go to the lowest index.
//
// AVX2 is nearly twice as fast on short vectors, whose sums fit in 16 bits.

namespace wayfix {

// Vectors are short if a row's length times a column's is at most the square of this and, where
// rows have negative numbers, no number of a column is larger than the second figure.
inline constexpr int kShortLength = 181;
inline constexpr int kShortMagnitude = 64;

// Below every real score.
inline constexpr std::int32_t kNoScore = -(1 << 30);

struct BestMatch {
  int column = -1;  // -1 if there are no columns.
  std::int32_t score = kNoScore;
  // The best score among the other columns. Only FindBestTwo sets it.
  std::int32_t second_score = kNoScore;

  bool operator==(const BestMatch&) const = default;
};

struct MutualMatch {
  int row = 0;
  int column = 0;
  std::int32_t score = 0;

  bool operator==(const MutualMatch&) const = default;
};

// Half-open ranges of rows, and of the columns that they are compared with.
// The columns are widened to whole blocks of PackedVectors::kBlockColumns.
struct Band {
  int row_begin = 0;
  int row_end = 0;
  int column_begin = 0;
  int column_end = 0;
};

// Writes every score, row by row. `scores` has rows x columns.size() entries.
void Multiply(std::span<const std::int8_t> rows, const PackedVectors& columns,
              std::span<std::int32_t> scores);

// Each row's best column. `matches` has one entry for each row.
void FindBest(std::span<const std::int8_t> rows, const PackedVectors& columns,
              std::span<BestMatch> matches);

// The same with the runner-up's score, for a ratio test.
void FindBestTwo(std::span<const std::int8_t> rows, const PackedVectors& columns,
                 std::span<BestMatch> matches);

// The pairs in which row and column are each other's best, in row order.
// `bands`, which must not share rows, limit the pairs that are compared, and
// the cost with them; none means all pairs.
std::vector<MutualMatch> FindMutual(std::span<const std::int8_t> rows, const PackedVectors& columns,
                                    std::span<const Band> bands = {});

}  // namespace wayfix
