#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include <opencv2/core/types.hpp>

#include "server/features/dense/dense_sift.h"
#include "server/features/kernels/packed_vectors.h"

namespace wayfix {

// The word of each patch of an image, row by row.
struct WordGrid {
  static constexpr std::uint16_t kFlat = 0xFFFF;

  // Whether it is whole, and could have come from a vocabulary of this size.
  bool Fits(int vocabulary_size) const;

  cv::Size size;
  std::vector<std::uint16_t> words;
};

// Assigns dense SIFT descriptors to visual words (Fazl-Ersi 2012, §2.2.1).
// Immutable, so threads may share one instance.
class Vocabulary {
 public:
  // `centers` holds kSiftDimensions numbers for each word, all of one length.
  explicit Vocabulary(std::vector<std::int8_t> centers);

  // The `words` largest clusters of `descriptors`, or all if there are fewer.
  // See Agglomerate.
  static Vocabulary Train(std::span<const std::int8_t> descriptors, int words, double similarity,
                          const std::stop_token& stop = {});

  // Highest cosine wins; ties go to the lowest word. Flat patches get none.
  WordGrid Assign(const DenseFeatures& features) const;

  // Only the first, and so most common, `words`.
  Vocabulary Truncated(int words) const;

  int size() const { return packed_.size(); }
  const std::vector<std::int8_t>& centers() const { return centers_; }

 private:
  std::vector<std::int8_t> centers_;
  PackedVectors packed_;
};

}  // namespace wayfix
