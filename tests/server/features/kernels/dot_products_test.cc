#include "server/features/kernels/dot_products.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "server/features/kernels/instruction_set.h"

namespace wayfix {
namespace {

using Bytes = std::vector<std::int8_t>;
using Scores = std::vector<std::int32_t>;

// Random operands with their scores worked out the plain way.
struct Problem {
  Problem(int row_count, int column_count, int dimensions, int range)
      : height(row_count), width(column_count) {
    std::mt19937 random(row_count * 1000 + column_count + dimensions);
    std::uniform_int_distribution<int> number(-range, range);
    const auto draw = [&] { return static_cast<std::int8_t>(number(random)); };
    Bytes values;
    Scores biases;
    std::generate_n(std::back_inserter(rows), height * dimensions, draw);
    // The first rows have no negative numbers, which some kernels take another path for.
    for (int i = 0; i < height / 2 * dimensions; ++i) rows[i] = std::abs(rows[i]);
    std::generate_n(std::back_inserter(values), width * dimensions, draw);
    std::generate_n(std::back_inserter(biases), width, draw);
    columns = PackedVectors(values, dimensions, biases);
    for (std::ptrdiff_t r = 0; r < height; ++r) {
      for (std::ptrdiff_t c = 0; c < width; ++c) {
        const auto row = rows.begin() + r * dimensions;
        scores.push_back(
            std::inner_product(row, row + dimensions, values.begin() + c * dimensions, biases[c]));
      }
    }
  }

  BestMatch BestTwo(int row) const {
    BestMatch best;
    for (int column = 0; column < width; ++column) {
      const std::int32_t score = scores[row * width + column];
      best.second_score = std::max(best.second_score, std::min(best.score, score));
      if (score > best.score) best.column = column;
      best.score = std::max(best.score, score);
    }
    return best;
  }

  int height;
  int width;
  Bytes rows;
  PackedVectors columns;
  Scores scores;
};

// Sizes around every tile's edge. A range of 1 makes many ties, and one of 35 mixes short vectors
// with others.
std::vector<Problem> Problems() {
  std::vector<Problem> problems;
  for (const int dimensions : {4, 32, 64, 128, 260}) {
    for (const int columns : {0, 1, 15, 16, 17, 64, 70, 200}) {
      problems.emplace_back(23, columns, dimensions, 127);
      problems.emplace_back(8, columns, dimensions, 1);
      problems.emplace_back(23, columns, dimensions, 35);
    }
  }
  problems.emplace_back(0, 5, 32, 127);
  problems.emplace_back(5, 20, PackedVectors::kMaxDimensions, 127);
  return problems;
}

class DotProducts : public ::testing::TestWithParam<InstructionSet> {
  ScopedInstructionSet forced_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, DotProducts, ::testing::ValuesIn(SupportedInstructionSets()),
                         [](const auto& test) { return InstructionSetName(test.param); });

TEST_P(DotProducts, MultiplyEqualsThePlainProduct) {
  for (const Problem& problem : Problems()) {
    Scores scores(problem.scores.size());
    Multiply(problem.rows, problem.columns, scores);
    ASSERT_EQ(scores, problem.scores);
  }
}

TEST_P(DotProducts, ExtremeValuesDoNotSaturate) {
  Bytes values(128, 127);
  values.resize(256, -127);
  Scores scores(4);

  Multiply(values, PackedVectors(values, 128), scores);

  constexpr int kMost = 128 * 127 * 127;
  EXPECT_EQ(scores, (Scores{kMost, -kMost, -kMost, kMost}));
}

TEST_P(DotProducts, ShortVectorsAreExactOnBothSidesOfTheirLimits) {
  for (const int magnitude : {63, kShortMagnitude, 65, 90, 91}) {
    for (const int count : {4, 7, 8}) {
      Bytes values(16);
      std::fill_n(values.begin(), count, magnitude);
      std::fill_n(values.begin() + 8, count, -magnitude);
      Scores scores(4);

      Multiply(values, PackedVectors(values, 8), scores);

      const int most = count * magnitude * magnitude;
      EXPECT_EQ(scores, (Scores{most, -most, -most, most})) << count << " of " << magnitude;
    }
  }
}

TEST_P(DotProducts, LongRowsAreExactOnBothSidesOfTheLimitForShortColumns) {
  Bytes rows(16, 127);
  std::fill_n(rows.begin() + 8, 8, -127);
  for (const int magnitude : {32, 33}) {
    Scores scores(2);

    Multiply(rows, PackedVectors(Bytes(8, magnitude), 8), scores);

    EXPECT_EQ(scores, (Scores{8 * 127 * magnitude, -8 * 127 * magnitude}));
  }
}

TEST_P(DotProducts, BestAndSecondEqualAPlainSearch) {
  for (const Problem& problem : Problems()) {
    std::vector<BestMatch> one(problem.height);
    std::vector<BestMatch> two(problem.height);
    FindBest(problem.rows, problem.columns, one);
    FindBestTwo(problem.rows, problem.columns, two);
    for (int row = 0; row < problem.height; ++row) {
      BestMatch expected = problem.BestTwo(row);
      ASSERT_EQ(two[row], expected);
      expected.second_score = kNoScore;
      ASSERT_EQ(one[row], expected);
    }
  }
}

TEST_P(DotProducts, MutualMatchesEqualAPlainSearch) {
  for (const Problem& problem : Problems()) {
    std::vector<MutualMatch> expected;
    for (int row = 0; row < problem.height && problem.width > 0; ++row) {
      const BestMatch best = problem.BestTwo(row);
      bool wins = std::ranges::count(expected, best.column, &MutualMatch::column) == 0;
      for (int other = 0; other < problem.height; ++other) {
        wins &= problem.scores[other * problem.width + best.column] <= best.score;
      }
      if (wins) expected.push_back({row, best.column, best.score});
    }
    ASSERT_EQ(FindMutual(problem.rows, problem.columns), expected);
  }
}

TEST_P(DotProducts, BandsLimitWhichPairsAreCompared) {
  // Column c is (c, 0, 0, 0), so a positive row prefers the last it may see.
  Bytes values(std::size_t{48} * 4);
  for (std::size_t c = 0; c < 48; ++c) values[c * 4] = static_cast<std::int8_t>(c);
  const Bytes rows = {1, 0, 0, 0, 9, 0, 0, 0, 2, 0, 0, 0};
  const std::vector<Band> bands = {{0, 1, 0, 10}, {2, 3, 20, 32}};

  EXPECT_EQ(FindMutual(rows, PackedVectors(values, 4), bands),
            (std::vector<MutualMatch>{{0, 15, 15}, {2, 31, 62}}));
}

TEST_P(DotProducts, EuclideanBiasPrefersTheNearestToTheLongest) {
  const Bytes values = {100, 0, 0, 0, 12, 0, 0, 0};
  const Bytes row = {10, 0, 0, 0};
  std::vector<BestMatch> best(1);

  FindBest(row, PackedVectors::ForEuclideanDistance(values, 4), best);

  EXPECT_EQ(best[0].column, 1);
  EXPECT_EQ(10 * 10 - 2 * best[0].score, 2 * 2);
}

TEST(InstructionSets, ForcingEndsWithItsScope) {
  {
    const ScopedInstructionSet forced(InstructionSet::kPortable);
    EXPECT_EQ(ActiveInstructionSet(), InstructionSet::kPortable);
  }
  EXPECT_EQ(ActiveInstructionSet(), SupportedInstructionSets().back());
}

}  // namespace
}  // namespace wayfix
