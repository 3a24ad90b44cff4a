#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

namespace wayfix {

struct Cluster {
  int size = 0;

  std::vector<float> sum;  // Of its members.
};

// Average-link agglomerative clustering of dense SIFT descriptors by reciprocal
// nearest neighbours (Fazl-Ersi 2012, §2.2.1). Clusters merge while the mean
// cosine between their members (Eq. 1) is above `similarity`. Memory is linear
// in the descriptors. Largest clusters first; unfinished if `stop` is requested.
std::vector<Cluster> Agglomerate(std::span<const std::int8_t> descriptors, double similarity,
                                 const std::stop_token& stop = {});

}  // namespace wayfix
