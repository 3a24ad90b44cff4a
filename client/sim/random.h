#pragma once

#include <cstdint>

namespace wayfix::client::sim {

// SplitMix64. Unlike the distributions of <random>, it gives the same numbers
// with every standard library, and costs nothing to seed.
class Random {
 public:
  // Different `stream`s of one seed are independent.
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(seed) {
    state_ = Next() ^ (stream * 0xd1342543de82ef95);
  }

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // In [low, high).
  float Uniform(float low, float high) {
    return low + (high - low) * static_cast<float>(Next() >> 40) * 0x1p-24F;
  }

  // In [low, high], both included.
  int Between(int low, int high) { return low + static_cast<int>(Next() % (high - low + 1)); }

  bool Chance(float probability) { return Uniform(0, 1) < probability; }

  template <typename Container>
  const auto& Pick(const Container& choices) {
    return choices[Next() % choices.size()];
  }

 private:
  uint64_t state_;
};

}  // namespace wayfix::client::sim
