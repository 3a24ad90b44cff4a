#pragma once

#include <cstdint>

#include "server/features/kernels/dot_products.h"
#include "server/features/kernels/packed_vectors.h"

namespace wayfix::kernels {

// Rows, and the whole blocks of columns to score them against.
struct Operands {
  const std::int8_t* rows;
  int row_count;
  const PackedVectors* columns;
  int column_begin;
  int column_end;
};

// One instruction set's kernels.
struct KernelTable {
  void (*multiply)(const Operands&, std::int32_t* scores);
  void (*find_best)(const Operands&, BestMatch* matches);
  void (*find_best_two)(const Operands&, BestMatch* matches);
  // Also raises each of `column_best` to that column's highest score.
  void (*find_best_both_ways)(const Operands&, BestMatch* matches, std::int32_t* column_best);
};

const KernelTable& PortableKernels();
#ifdef __x86_64__
const KernelTable& Avx2Kernels();
const KernelTable& Avx512Kernels();
#elif defined(__aarch64__)
const KernelTable& NeonDotKernels();
#endif

}  // namespace wayfix::kernels
