#pragma once

// The kernels of dot_products.h, written once over the compiler's vector types.
// Each instruction set's source file includes this under its own target
// attributes and supplies an `Isa` with:
//   Lanes          a vector of 32-bit integers
//   kTileVectors   how many of them, for each of four rows, fit in registers
//   kUnsignedRows  whether Dot wants 128 added to the row's numbers
//   Dot(sum, row, columns)  adds the dot product of each lane's four bytes
//   DotPositive             optionally, a faster Dot for rows without negative numbers
//   DotShort, EndShort      optionally, faster still for unsigned rows whose sums fit in 16 bits
//   Highest(lanes)          the highest lane

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "server/features/kernels/kernel_table.h"

namespace wayfix::kernels {

template <typename Isa>
class TiledKernels {
 public:
  static const KernelTable& Table() {
    static constexpr KernelTable kTable = {.multiply = &Multiply,
                                           .find_best = &FindBest</*kSecond=*/false>,
                                           .find_best_two = &FindBest</*kSecond=*/true>,
                                           .find_best_both_ways = &FindBestBothWays};
    return kTable;
  }

 private:
  using Lanes = typename Isa::Lanes;
  static constexpr int kLanes = sizeof(Lanes) / sizeof(std::int32_t);
  static constexpr int kTileRows = 4;
  static constexpr int kBlock = PackedVectors::kBlockColumns;
  static constexpr int kGroup = PackedVectors::kGroupDimensions;

  enum class Method : std::uint8_t { kGeneral, kPositive, kShort, kShortShifted };

  // std::array would drop the vector type's attributes.
  // NOLINTBEGIN(*-avoid-c-arrays)
  template <int kRows, int kVectors>
  using Tile = Lanes[kRows][kVectors];
  template <int kCount>
  using LanesArray = Lanes[kCount];
  // NOLINTEND(*-avoid-c-arrays)

  static Lanes Load(const void* from) {
    Lanes lanes;
    std::memcpy(&lanes, from, sizeof lanes);
    return lanes;
  }
  static Lanes Splat(std::int32_t value) { return Lanes{} + value; }
  static Lanes Max(Lanes a, Lanes b) { return a > b ? a : b; }
  static Lanes Min(Lanes a, Lanes b) { return a < b ? a : b; }

  // Writes each score where it belongs.
  template <int kRows>
  struct ScoreWriter {
    template <int kVectors>
    [[gnu::always_inline]] void Take(const Tile<kRows, kVectors>& tile, int column) {
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const int first = column + v * kLanes;
          const Lanes lanes = tile[r][v];
          if (first + kLanes <= width) {
            std::memcpy(scores + r * width + first, &lanes, sizeof lanes);
          } else if (first < width) {
            std::memcpy(scores + r * width + first, &lanes, (width - first) * sizeof(std::int32_t));
          }
        }
      }
    }

    std::int32_t* scores;
    std::ptrdiff_t width;
  };

  // Follows each row's best score lane by lane, and compares lanes at the end.
  template <int kRows, bool kSecond, bool kBothWays>
  struct BestTracker {
    explicit BestTracker(std::int32_t* column_scores) : column_best(column_scores) {
      for (int r = 0; r < kRows; ++r) {
        best[r] = second[r] = Splat(kNoScore);
        first_column[r] = Lanes{};
      }
    }

    template <int kVectors>
    [[gnu::always_inline]] void Take(const Tile<kRows, kVectors>& tile, int column) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v, column += kLanes) {
        Lanes highest = tile[0][v];
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r) {
          const Lanes score = tile[r][v];
          if (kSecond) second[r] = Max(second[r], Min(best[r], score));
          first_column[r] = score > best[r] ? Splat(column) : first_column[r];
          best[r] = Max(best[r], score);
          highest = Max(highest, score);
        }
        if (kBothWays) {
          highest = Max(highest, Load(column_best + column));
          std::memcpy(column_best + column, &highest, sizeof highest);
        }
      }
    }

    [[gnu::always_inline]] void Finish(BestMatch* matches) const {
      static constexpr std::array<std::int32_t, kBlock> kLaneIndex = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                      8, 9, 10, 11, 12, 13, 14, 15};
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
        const std::int32_t score = Isa::Highest(best[r]);
        const Lanes columns = first_column[r] + Load(kLaneIndex.data());
        const int column = -Isa::Highest(best[r] == score ? -columns : Splat(kNoScore));
        matches[r] = {.column = score == kNoScore ? -1 : column, .score = score};
        if (kSecond) {
          matches[r].second_score = Isa::Highest(columns == column ? second[r] : best[r]);
        }
      }
    }

    LanesArray<kRows> best;
    LanesArray<kRows> second;
    LanesArray<kRows> first_column;  // Of the vector that held `best`.
    std::int32_t* column_best;
  };

  template <Method kMethod>
  [[gnu::always_inline]] static Lanes Dot(Lanes sum, Lanes row, Lanes columns) {
    if constexpr (kMethod == Method::kGeneral) {
      return Isa::Dot(sum, row, columns);
    } else if constexpr (kMethod == Method::kPositive) {
      return Isa::DotPositive(sum, row, columns);
    } else {
      return Isa::DotShort(sum, row, columns);
    }
  }

  // Scores kRows rows against kVectors vectors of columns, all in registers.
  template <int kRows, int kVectors, Method kMethod, typename Sink>
  [[gnu::always_inline]] static void ScoreTile(const std::int8_t* rows,
                                               const PackedVectors& columns, int column,
                                               Sink& sink) {
    constexpr bool kShort = kMethod >= Method::kShort;
    const std::size_t depth = columns.dimensions() / kGroup;
    const std::int32_t* biases =
        Isa::kUnsignedRows ? columns.unsigned_row_biases().data() : columns.biases().data();
    Tile<kRows, kVectors> tile;
    std::array<const std::int8_t*, kVectors> packed;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const std::size_t first = column + v * kLanes;
      packed[v] = reinterpret_cast<const std::int8_t*>(&columns.groups()[first / kBlock * depth]) +
                  first % kBlock * kGroup;
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) tile[r][v] = kShort ? Lanes{} : Load(biases + first);
    }
    std::size_t group = 0;
    do {
      LanesArray<kVectors> operand;
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        operand[v] = Load(packed[v] + group * sizeof(PackedVectors::Group));
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
        std::int32_t four = 0;
        std::memcpy(&four, rows + (r * depth + group) * kGroup, kGroup);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          tile[r][v] = Dot<kMethod>(tile[r][v], Splat(four), operand[v]);
        }
      }
    } while (++group < depth);
    if constexpr (kShort) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const std::size_t first = column + v * kLanes;
        const Lanes bias = Load(biases + first);
        const Lanes unshift = kMethod == Method::kShortShifted
                                  ? Load(&columns.unsigned_row_biases()[first]) - bias
                                  : Lanes{};
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r) tile[r][v] = Isa::EndShort(tile[r][v], unshift) + bias;
      }
    }
    sink.template Take<kVectors>(tile, column);
  }

  template <int kRows, Method kMethod, typename Sink>
  [[gnu::always_inline]] static void ScoreColumns(const std::int8_t* rows, const Operands& in,
                                                  Sink& sink) {
    constexpr int kStride = Isa::kTileVectors * kLanes;
    int column = in.column_begin;
    for (; column + kStride <= in.column_end; column += kStride) {
      ScoreTile<kRows, Isa::kTileVectors, kMethod>(rows, *in.columns, column, sink);
    }
    for (; column < in.column_end; column += kLanes) {
      ScoreTile<kRows, 1, kMethod>(rows, *in.columns, column, sink);
    }
  }

  // By Cauchy and Schwarz, whether every dot product fits in 16 bits.
  template <int kRows>
  [[gnu::always_inline]] static bool AreShort(const std::int8_t* rows,
                                              const PackedVectors& columns) {
    constexpr std::int64_t kMost = kShortLength * kShortLength;
    const std::int64_t of_columns = columns.most_squared_length();
    for (int r = 0; r < kRows; ++r, rows += columns.dimensions()) {
      int squares = 0;
      for (int i = 0; i < columns.dimensions(); ++i) squares += rows[i] * rows[i];
      if (squares * of_columns > kMost * kMost) return false;
    }
    return true;
  }

  // Hands `sink` every score of kRows rows, starting at `row`.
  template <int kRows, typename Sink>
  [[gnu::always_inline]] static void ScoreRows(const Operands& in, int row, Sink& sink) {
    const std::size_t dimensions = in.columns->dimensions();
    const std::int8_t* rows = in.rows + row * dimensions;
    alignas(64) std::array<std::int8_t, std::size_t{kRows} * PackedVectors::kMaxDimensions> shifted;
    const auto shift = [&] {
      for (std::size_t i = 0; i < kRows * dimensions; ++i) {
        shifted[i] = static_cast<std::int8_t>(rows[i] ^ -128);
      }
      return shifted.data();
    };
    if constexpr (requires { Isa::DotShort; }) {
      std::int8_t signs = 0;
      for (std::size_t i = 0; i < kRows * dimensions; ++i) signs |= rows[i];
      if (AreShort<kRows>(rows, *in.columns)) {
        if (signs >= 0) return ScoreColumns<kRows, Method::kShort>(rows, in, sink);
        if (in.columns->most_magnitude() <= kShortMagnitude) {
          return ScoreColumns<kRows, Method::kShortShifted>(shift(), in, sink);
        }
      }
      if (signs >= 0) return ScoreColumns<kRows, Method::kPositive>(rows, in, sink);
    }
    ScoreColumns<kRows, Method::kGeneral>(Isa::kUnsignedRows ? shift() : rows, in, sink);
  }

  template <int kRows = kTileRows>
  static void MultiplyFrom(const Operands& in, int row, std::int32_t* scores) {
    const std::ptrdiff_t width = in.columns->size();
    for (; row + kRows <= in.row_count; row += kRows) {
      ScoreWriter<kRows> writer{scores + row * width, width};
      ScoreRows<kRows>(in, row, writer);
    }
    if constexpr (kRows > 1) MultiplyFrom<1>(in, row, scores);
  }

  template <bool kSecond, bool kBothWays, int kRows = kTileRows>
  static void TrackFrom(const Operands& in, int row, BestMatch* matches,
                        std::int32_t* column_best) {
    for (; row + kRows <= in.row_count; row += kRows) {
      BestTracker<kRows, kSecond, kBothWays> tracker(column_best);
      ScoreRows<kRows>(in, row, tracker);
      tracker.Finish(matches + row);
    }
    if constexpr (kRows > 1) {
      TrackFrom<kSecond, kBothWays, 1>(in, row, matches, column_best);
    }
  }

  static void Multiply(const Operands& in, std::int32_t* scores) { MultiplyFrom(in, 0, scores); }
  template <bool kSecond>
  static void FindBest(const Operands& in, BestMatch* matches) {
    TrackFrom<kSecond, false>(in, 0, matches, nullptr);
  }
  static void FindBestBothWays(const Operands& in, BestMatch* matches, std::int32_t* column_best) {
    TrackFrom<false, true>(in, 0, matches, column_best);
  }
};

}  // namespace wayfix::kernels
