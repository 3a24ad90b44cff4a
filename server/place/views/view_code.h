// The 2 KB binary code by which a view is retrieved.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace wayfix {

inline constexpr int kCodeWords = 256;
// The first words of a code are its sketch: a fair sample that is enough to rule most views out.
inline constexpr int kSketchWords = 64;

// The signs of a picture's VLAD vector.
using ViewCode = std::array<std::uint64_t, kCodeWords>;

// A frame's code also says which of its numbers were large enough for their signs to count.
struct FrameCode {
  // Every sign counts, except in the words that a mask has left empty.
  static FrameCode OfView(const ViewCode& code);

  // The share of its signs that `code` agrees with, less the share that it does not: 1 for the same
  // picture, and near 0 for an unrelated one.
  float Similarity(const ViewCode& code) const;

  // For each of `codes`, which are `words` long, how many of the signs that count differ.
  void CountDifferences(std::span<const std::uint64_t> codes, int words,
                        std::span<int> differences) const;

  ViewCode signs{};
  ViewCode counts{};
  int counted = 0;  // The bits set in `counts`.
};

}  // namespace wayfix
