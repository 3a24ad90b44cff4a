#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

namespace wayfix::client {

// Pauses that double up to a limit. Each is shortened at random by up to half, so that a fleet cut
// off together does not come back together.
class Backoff {
 public:
  Backoff(std::chrono::milliseconds first, std::chrono::milliseconds longest)
      : first_(first), longest_(longest), next_(first) {}

  std::chrono::milliseconds Next() {
    const std::chrono::milliseconds full = std::exchange(next_, std::min(2 * next_, longest_));
    return std::chrono::milliseconds(
        std::uniform_int_distribution(full.count() / 2, full.count())(random_));
  }

  void Reset() { next_ = first_; }

 private:
  std::chrono::milliseconds first_;
  std::chrono::milliseconds longest_;
  std::chrono::milliseconds next_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace wayfix::client
