#include "server/features/kernels/dot_products.h"

#include <cstddef>

#include <hwy/base.h>

#include "server/features/kernels/instruction_set.h"
#include "server/features/kernels/kernel_table.h"

namespace wayfix {
namespace {

const kernels::KernelTable& ActiveKernels() {
#ifdef __x86_64__
  const InstructionSet set = ActiveInstructionSet();
  if (set == InstructionSet::kAvx512) return kernels::Avx512Kernels();
  if (set == InstructionSet::kAvx2) return kernels::Avx2Kernels();
#elif defined(__aarch64__)
  if (ActiveInstructionSet() == InstructionSet::kNeonDot) return kernels::NeonDotKernels();
#endif
  return kernels::PortableKernels();
}

Band Everything(std::span<const std::int8_t> rows, const PackedVectors& columns) {
  HWY_ASSERT(rows.size() % columns.dimensions() == 0);
  return {.row_end = static_cast<int>(rows.size() / columns.dimensions()),
          .column_end = columns.size()};
}

kernels::Operands OperandsOf(std::span<const std::int8_t> rows, const PackedVectors& columns,
                             const Band& band) {
  constexpr int kBlock = PackedVectors::kBlockColumns;
  const std::size_t dimensions = columns.dimensions();
  HWY_ASSERT(0 <= band.row_begin && band.row_begin <= band.row_end &&
             band.row_end * dimensions <= rows.size());
  HWY_ASSERT(0 <= band.column_begin && band.column_end <= columns.size());
  return {.rows = rows.data() + band.row_begin * dimensions,
          .row_count = band.row_end - band.row_begin,
          .columns = &columns,
          .column_begin = band.column_begin / kBlock * kBlock,
          .column_end = (band.column_end + kBlock - 1) / kBlock * kBlock};
}

}  // namespace

void Multiply(std::span<const std::int8_t> rows, const PackedVectors& columns,
              std::span<std::int32_t> scores) {
  HWY_ASSERT(scores.size() * columns.dimensions() == rows.size() * columns.size());
  ActiveKernels().multiply(OperandsOf(rows, columns, Everything(rows, columns)), scores.data());
}

void FindBest(std::span<const std::int8_t> rows, const PackedVectors& columns,
              std::span<BestMatch> matches) {
  HWY_ASSERT(matches.size() * columns.dimensions() == rows.size());
  ActiveKernels().find_best(OperandsOf(rows, columns, Everything(rows, columns)), matches.data());
}

void FindBestTwo(std::span<const std::int8_t> rows, const PackedVectors& columns,
                 std::span<BestMatch> matches) {
  HWY_ASSERT(matches.size() * columns.dimensions() == rows.size());
  ActiveKernels().find_best_two(OperandsOf(rows, columns, Everything(rows, columns)),
                                matches.data());
}

std::vector<MutualMatch> FindMutual(std::span<const std::int8_t> rows, const PackedVectors& columns,
                                    std::span<const Band> bands) {
  const Band everything = Everything(rows, columns);
  if (bands.empty()) bands = {&everything, 1};
  thread_local std::vector<BestMatch> row_best;
  thread_local std::vector<std::int32_t> column_best;
  row_best.assign(everything.row_end, {});
  column_best.assign(columns.biases().size(), kNoScore);
  for (const Band& band : bands) {
    ActiveKernels().find_best_both_ways(OperandsOf(rows, columns, band),
                                        row_best.data() + band.row_begin, column_best.data());
  }

  // A column keeps only its best score, not the row that made it, which saves
  // work in the inner loop. Of rows that tie, the first to choose it takes it.
  std::vector<MutualMatch> matches;
  matches.reserve(row_best.size() / 2);
  for (int row = 0; row < everything.row_end; ++row) {
    const BestMatch& best = row_best[row];
    if (best.column < 0 || column_best[best.column] != best.score) continue;
    column_best[best.column] = kNoScore;
    matches.push_back({.row = row, .column = best.column, .score = best.score});
  }
  return matches;
}

}  // namespace wayfix
